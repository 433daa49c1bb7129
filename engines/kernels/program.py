"""Write a vector routine as Python expressions, compile it with llvmlite, and run it on torch's threads."""

import ctypes
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from llvmlite import binding, ir
from torch import Tensor

_FEATURES = binding.get_host_cpu_features()
LANES = 16 if _FEATURES.get("avx512f") else 8 if _FEATURES.get("avx") else 4
REGISTERS = 16 if _FEATURES.get("sse2") and LANES < 16 else 32
VECTOR_BYTES = 4 * LANES


class _BFloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


_INT, _INT32, _FLOAT = ir.IntType(64), ir.IntType(32), ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
_HALVES, _PAIRS = (ir.VectorType(_BFloat(), count) for count in (LANES, 2 * LANES))

_compiling = threading.Lock()  # LLVM's context is shared
# A pool of our own would fight for the cores with torch's, which spins while it waits.
_in_parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
_in_parallel.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint]
_in_parallel.restype = None
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def bf16_is_quicker() -> bool:
    """AVX-512 multiplies bf16 twice as fast as fp32 on AMD's processors, but half as fast on Intel's."""
    is_amd = _FEATURES.get("sse4a")
    return bool(is_amd and _FEATURES.get("avx512bf16"))


@dataclass(frozen=True)
class Value:
    """An integer, which may be an address, or a vector of floats. Arithmetic on it emits instructions."""

    builder: ir.IRBuilder
    raw: Any

    def __add__(self, other: "Value | float") -> "Value":
        return self._apply("add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._apply("sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._apply("mul", other)

    def __floordiv__(self, other: "Value | int") -> "Value":
        return self._apply("udiv", other)

    def __mod__(self, other: "Value | int") -> "Value":
        return self._apply("urem", other)

    def below(self, limit: "Value | int") -> "Value":
        """Whether 0 <= self < limit."""
        return Value(self.builder, self.builder.icmp_unsigned("<", self.raw, self._like(limit)))

    def choose(self, if_true: "Value", if_false: "Value | float") -> "Value":
        return Value(self.builder, self.builder.select(self.raw, if_true.raw, if_true._like(if_false)))

    def at_most(self, limit: "Value | int") -> "Value":
        return self.below(limit).choose(self, limit)

    def at_least(self, limit: "Value") -> "Value":
        """Of vectors, lane by lane."""
        return Value(self.builder, self.builder.fcmp_ordered(">", self.raw, limit.raw)).choose(self, limit)

    def _like(self, other: "Value | float") -> Any:
        return other.raw if isinstance(other, Value) else ir.Constant(self.raw.type, other)

    def _apply(self, name: str, other: "Value | float") -> "Value":
        if self.raw.type == _INT:
            return Value(self.builder, getattr(self.builder, name)(self.raw, self._like(other)))
        operation = getattr(self.builder, f"f{name}")
        return Value(self.builder, operation(self.raw, self._like(other), flags=["contract"]))


class Program:
    """A routine being written. Every thread runs all of it, and shares out the work with `tasks`."""

    def __init__(self) -> None:
        self._module = ir.Module()
        self._function = ir.Function(self._module, ir.FunctionType(ir.VoidType(), [_INT]), "run")
        self._builder = ir.IRBuilder(self._function.append_basic_block())
        self._block = Value(self._builder, self._function.args[0])  # two counters, then the arguments
        self._names: list[str] = []

    def arguments(self, names: str) -> list[Value]:
        """Integers, or the addresses of tensors, that the caller gives by these names."""
        first = len(self._names)
        self._names += names.split()
        return [self._read(self._block + 8 * (2 + n), _INT) for n in range(first, len(self._names))]

    def worker(self, count: Value) -> Value:
        """This thread's number among the first `count`. The others go no further. Ask only once."""
        number = self._count(self._block + 8)
        with self._builder.if_then(self._builder.not_(number.below(count).raw)):
            self._builder.ret_void()
        return number

    @contextmanager
    def tasks(self, count: Value) -> Iterator[Value]:
        """A loop in which each number goes to the first thread that is free."""
        with self._while_below(lambda: self._count(self._block), count) as task:
            yield task

    @contextmanager
    def loop(self, count: Value | int) -> Iterator[Value]:
        counter = self.variable(self.integer(0))
        with self._while_below(counter.get, count) as index:
            yield index
            counter.set(index + 1)

    def variable(self, initial: Value) -> "Variable":
        with self._builder.goto_entry_block():
            variable = Variable(self._builder, self._builder.alloca(initial.raw.type))
        variable.set(initial)
        return variable

    def integer(self, number: int) -> Value:
        return Value(self._builder, _INT(number))

    def zeros(self) -> Value:
        return Value(self._builder, _VECTOR(None))

    def load(self, address: Value) -> Value:
        return self._read(address, _VECTOR)

    def broadcast(self, address: Value) -> Value:
        """The four bytes there, in every lane."""
        first = self._builder.insert_element(_VECTOR(None), self._read(address, _FLOAT).raw, _INT32(0))
        lanes = ir.VectorType(_INT32, LANES)(None)
        return Value(self._builder, self._builder.shuffle_vector(first, first, lanes))

    def store(self, address: Value, vector: Value, dtype: torch.dtype = torch.float32) -> None:
        raw = vector.raw
        if dtype == torch.bfloat16:
            raw = self._intrinsic("x86.avx512bf16.cvtneps2bf16.512", _HALVES, [raw])
        self._builder.store(raw, self._pointer(address), align=2)

    def prefetch(self, address: Value) -> None:
        """Into the second-level cache. Any address is safe."""
        self._intrinsic("prefetch.p0", ir.VoidType(), [self._pointer(address), *map(_INT32, (0, 2, 1))])

    def add_product(self, total: Value, left: Value, right: Value, dtype: torch.dtype) -> Value:
        """In bf16 each lane of the factors holds two numbers, and both products are added."""
        if dtype == torch.float32:
            return total + left * right
        pairs = [self._builder.bitcast(factor.raw, _PAIRS) for factor in (left, right)]
        raw = self._intrinsic("x86.avx512bf16.dpbf16ps.512", _VECTOR, [total.raw, *pairs])
        return Value(self._builder, raw)

    def compile(self) -> "Routine":
        self._builder.ret_void()
        return Routine(str(self._module), self._names)

    @contextmanager
    def _while_below(self, following: Callable[[], Value], limit: Value | int) -> Iterator[Value]:
        test, body, after = (self._function.append_basic_block() for _ in range(3))
        self._builder.branch(test)
        self._builder.position_at_end(test)
        index = following()
        self._builder.cbranch(index.below(limit).raw, body, after)
        self._builder.position_at_end(body)
        yield index
        self._builder.branch(test)
        self._builder.position_at_end(after)

    def _count(self, address: Value) -> Value:
        raw = self._builder.atomic_rmw("add", self._pointer(address), _INT(1), "monotonic")
        return Value(self._builder, raw)

    def _read(self, address: Value, kind: ir.Type) -> Value:
        return Value(self._builder, self._builder.load(self._pointer(address), align=2, typ=kind))

    def _pointer(self, address: Value) -> Any:
        return self._builder.inttoptr(address.raw, ir.PointerType())

    def _intrinsic(self, name: str, result: ir.Type, arguments: Sequence[Any]) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        name = f"llvm.{name}"
        function = self._module.globals.get(name) or ir.Function(self._module, signature, name)
        return self._builder.call(function, arguments)


@dataclass(frozen=True)
class Variable:
    """A value that changes from one turn of a loop to the next."""

    builder: ir.IRBuilder
    place: Any

    def get(self) -> Value:
        return Value(self.builder, self.builder.load(self.place))

    def set(self, value: Value) -> None:
        self.builder.store(value.raw, self.place)


class Routine:
    """Machine code. It checks nothing: the caller answers for every size and layout."""

    def __init__(self, source: str, names: list[str]) -> None:
        self._names = names
        with _compiling:
            binding.initialize_native_target()
            binding.initialize_native_asmprinter()
            machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
                binding.get_host_cpu_name(), _FEATURES.flatten(), jit=True
            )
            module = binding.parse_assembly(source)
            module.triple, module.data_layout = machine.triple, str(machine.target_data)
            passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(1))
            passes.getModulePassManager().run(module, passes)
            self._engine = binding.create_mcjit_compiler(module, machine)
            self._address = self._engine.get_function_address("run")

    def __call__(self, **arguments: Tensor | int) -> None:
        # Always the whole team: OpenMP ends the threads that a smaller one leaves out.
        _in_parallel(self._address, self._block(arguments), torch.get_num_threads(), 0)

    def run_here(self, **arguments: Tensor | int) -> None:
        """On the calling thread alone."""
        _ENTRY(self._address)(self._block(arguments))

    def _block(self, arguments: dict[str, Tensor | int]) -> "ctypes.Array[ctypes.c_int64]":
        values = (arguments[name] for name in self._names)
        numbers = [value.data_ptr() if isinstance(value, Tensor) else value for value in values]
        return (ctypes.c_int64 * (2 + len(numbers)))(0, 0, *numbers)


def require_signals(*expected: tuple[Tensor | None, Sequence[int]]) -> None:
    """Each tensor that is given, with the shape that a routine will take it to have."""
    for tensor, shape in expected:
        if tensor is not None and not (
            tensor.shape == shape and tensor.dtype == torch.float32 and tensor.is_contiguous()
        ):
            raise ValueError("The signals must be contiguous fp32, and of the convolution's width.")
