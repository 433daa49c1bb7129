"""Tensors out of Kokoro's ONNX file, read one at a time so that the file is never held in memory."""

from collections.abc import Iterator
from typing import BinaryIO

import torch
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, numpy_helper
from torch import Tensor


class Weights:
    """The export renamed many tensors, so those are found through the graph node that uses them."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._inputs: dict[str, list[str]] = {}
        self._places: dict[str, range] = {}
        graph = dict(self._fields(range(file.seek(0, 2))))[ModelProto.GRAPH_FIELD_NUMBER]
        for number, place in self._fields(graph):
            if number == GraphProto.NODE_FIELD_NUMBER:
                node = NodeProto.FromString(self._read(place))
                self._inputs[node.name] = list(node.input)
            elif number == GraphProto.INITIALIZER_FIELD_NUMBER:
                name = dict(self._fields(place))[TensorProto.NAME_FIELD_NUMBER]
                self._places[self._read(name).decode()] = place

    def named(self, name: str) -> Tensor:
        tensor = TensorProto.FromString(self._read(self._places[name]))
        return torch.tensor(numpy_helper.to_array(tensor))

    def of(self, node: str) -> list[Tensor]:
        """The stored tensors among a node's inputs, in order."""
        return [self.named(name) for name in self._inputs[node] if name in self._places]

    def has(self, node: str) -> bool:
        return node in self._inputs

    def _read(self, place: range) -> bytes:
        self._file.seek(place.start)
        return self._file.read(len(place))

    def _fields(self, message: range) -> Iterator[tuple[int, range]]:
        """Where each length-prefixed field of a protobuf message lies. Its other fields are all varints."""
        position = message.start
        while position < message.stop:
            self._file.seek(position)
            key, value = self._varint(), self._varint()
            position = self._file.tell()
            if key & 7 == 2:
                yield key >> 3, range(position, position + value)
                position += value

    def _varint(self) -> int:
        value = shift = 0
        while (byte := self._file.read(1)[0]) >= 128:
            value |= (byte - 128) << shift
            shift += 7
        return value | byte << shift
