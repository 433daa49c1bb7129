"""What CUDA needs of the step, as far as a CPU can show it, and the real thing where there is a GPU."""

import logging

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from engines.qwen import batch, graphs
from engines.qwen.catalog import QwenCatalog
from engines.qwen.codec import CodecState
from engines.qwen.controls import Controls
from engines.qwen.model import load_model
from engines.resident import Resident
from tests.engines.qwen.speaking import reference, say, say_together, utterance

UTTERANCES = [
    utterance("Hi.", seed=1, controls={"top_k": 3}),
    utterance("x" * 45, seed=2),
    utterance("Fed along, word by word.", seed=3, controls={"non_streaming_mode": False}),
]


class Tape(TorchDispatchMode):
    """Stands in for a CUDA graph: the same operators on the same tensors, and none of the Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        self.calls.append((operator, args, kwargs or {}, result))
        return result

    def replay(self, outputs):
        fresh = {}

        def current(value):
            return fresh.get(id(value), value) if isinstance(value, torch.Tensor) else value

        for operator, args, kwargs, recorded in self.calls:
            result = operator(*tree_map(current, args), **tree_map(current, kwargs))
            fresh.update(zip(map(id, tree_leaves(recorded)), tree_leaves(result), strict=True))
        return tree_map(current, outputs)


def record_on_tape(step):
    with Tape() as tape:
        outputs = step()
    return lambda: tape.replay(outputs)


@torch.inference_mode()
def codes_of(model, *, graphed):
    """Rows join three frames apart, and leave as they end."""
    rows = [model.begin(said, Controls(**said.controls))[0] for said in UTTERANCES]
    running, waiting = batch.Batch(model.talker, 4, graphed=graphed), list(rows)
    for frame in range(60):
        if waiting and frame % 3 == 0:
            running.join(waiting.pop(0))
        if running.rows:
            running.step()
        for row in [row for row in running.rows if row.ended]:
            running.leave(row)
    assert all(row.ended for row in rows)
    return [row.frames for row in rows]


@pytest.fixture(scope="module")
def model(models_dir):
    return load_model(models_dir / "qwen/1.7B-CustomVoice", "cpu", torch.float32)


@pytest.fixture(scope="module")
def eager_codes(model):
    return codes_of(model, graphed=False)


def errors_in(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.ERROR]


def test_a_recorded_step_follows_rows_that_join_leave_and_outgrow_the_cache(
    model, eager_codes, monkeypatch, caplog
):
    recordings = []
    monkeypatch.setattr(batch, "CAPACITY_STEP", 64)
    monkeypatch.setattr(graphs, "record", lambda step: recordings.append(step) or record_on_tape(step))
    assert codes_of(model, graphed=True) == eager_codes
    assert (len(recordings), errors_in(caplog)) == (2, [])


def stuck_on_its_first_result(step):
    outputs = step()
    return lambda: outputs


def cannot_record(step):
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize(
    ("record", "cause"), [(stuck_on_its_first_result, "differs"), (cannot_record, "could not be recorded")]
)
def test_a_faulty_graph_is_logged_and_never_heard(model, eager_codes, monkeypatch, caplog, record, cause):
    monkeypatch.setattr(graphs, "record", record)
    assert codes_of(model, graphed=True) == eager_codes
    [message] = errors_in(caplog)
    assert cause in message


def test_the_step_never_touches_the_host(models_dir):
    """Meta tensors have no values, so reading one or shaping a result by one raises."""
    model = load_model(models_dir / "qwen/1.7B-CustomVoice", "meta", torch.bfloat16)
    inputs, cache = model.talker.new_inputs(3), model.talker.transformer.new_cache(3, 64)
    with Tape() as tape:
        frames, hidden = model.talker.step(inputs, cache)
        model.codec.decode(frames, CodecState())
    tensors = [leaf for leaf in tree_leaves(tape.calls) if isinstance(leaf, torch.Tensor)]
    assert {tensor.device.type for tensor in tensors} == {"meta"}
    assert (frames.shape, hidden.dtype) == ((3, 16), torch.bfloat16)


def test_a_bfloat16_talker_follows_the_float32_one(models_dir):
    said, outputs = utterance(model="1.7B-Base", reference=reference(1, "Hello.")), []
    for dtype in (torch.float32, torch.bfloat16):
        model = load_model(models_dir / "qwen/1.7B-Base", "cpu", dtype)
        with torch.inference_mode():
            row, _ = model.begin(said, Controls())
            cache = model.talker.transformer.new_cache(1, 64)
            outputs.append(model.talker.prefill(row.prompt.prefix, cache).float())
            running = batch.Batch(model.talker, 2, graphed=False)
            running.join(row)
            running.step()
        assert len(row.frames) == 1
    torch.testing.assert_close(*outputs, rtol=0.05, atol=0.1)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_on_cuda_graphs_are_used_and_a_take_ignores_its_company(models_dir, caplog):
    runtime = QwenCatalog(models_dir).runtime(1, Resident(0))
    utterances = [*UTTERANCES, utterance(model="1.7B-Base", reference=reference(1, "Hello."))]
    for said, take in zip(utterances, say_together(runtime, utterances), strict=True):
        np.testing.assert_allclose(take.result(), say(runtime, said), atol=1e-3)
    assert (runtime.device, errors_in(caplog)) == ("cuda", [])
