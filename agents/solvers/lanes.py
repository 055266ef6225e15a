"""64-byte vectors for compiled code. LLVM maps them to whatever SIMD the processor has.

The solvers shuffle lanes and walk sparse sets, which LLVM does not vectorise by itself.
Each intrinsic's first argument is numba's typing context; callers leave it out.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from golf_env.compiled import compiled

VECTOR_BYTES = 64
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int = 0) -> None:
        self.dtype = dtype
        self.lanes = lanes or 8 * VECTOR_BYTES // dtype.bitwidth
        super().__init__(name=f"Vector({dtype}, {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(
            manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes)
        )


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, context.get_value_type(Vector(kind.dtype)).as_pointer())


def _zeros(like: Any) -> Any:
    return ir.Constant(like.type, None)


def _shuffle(builder: Any, vector: Any, sources: list[int]) -> Any:
    """Lane `j` becomes lane `sources[j]`; a source past the last lane gives zero."""
    return builder.shuffle_vector(
        vector, _zeros(vector), ir.Constant(ir.VectorType(_INT32, len(sources)), sources)
    )


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at a flat index of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return Vector(array.dtype)(array, types.int64), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *values[:2]), values[2].type.as_pointer())
        builder.store(values[2], address, align=1)

    return types.void(array, types.int64, Vector(array.dtype, vector.lanes)), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring a vector into the cache. The index may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        to_read, keep_close, data = _INT32(0), _INT32(3), _INT32(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, keep_close, data])

    return types.void(array, types.int64), emit


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """A vector with the number in every lane."""
    vector = Vector(number)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blank = ir.Constant(context.get_value_type(vector), None)
        return _shuffle(builder, builder.insert_element(blank, values[0], _INT32(0)), [0] * vector.lanes)

    return vector(number), emit


@intrinsic
def lower_half(typing: Any, vector: Any) -> Any:
    half = Vector(vector.dtype, vector.lanes // 2)
    return half(vector), lambda context, builder, _, values: _shuffle(
        builder, values[0], [*range(half.lanes)]
    )


def _lanewise(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def lanewise(typing: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, values: operation(builder, *values)

    return intrinsic(lanewise)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    """Not a comparison, which LLVM would turn into a masked store; AMD's processors do those slowly."""
    kind = ir.FunctionType(left.type, [left.type, left.type])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.maxnum.v{left.type.count}f32")
    return builder.call(function, [left, right], fastmath=("nnan", "nsz"))


plus = _lanewise(lambda builder, a, b: builder.fadd(a, b))
times = _lanewise(lambda builder, a, b: builder.fmul(a, b))
larger = _lanewise(_larger)
both = _lanewise(lambda builder, a, b: builder.and_(a, b))
either = _lanewise(lambda builder, a, b: builder.or_(a, b))
shifted_down = _lanewise(lambda builder, a, b: builder.lshr(a, b))


@intrinsic(prefer_literal=True)
def from_lane_without(typing: Any, vector: Any, bit: Any) -> Any:
    """A lane whose number has the bit takes the value of the lane without it; the others take zero."""
    flag = 1 << bit.literal_value
    sources = [lane ^ flag if lane & flag else vector.lanes + lane for lane in range(vector.lanes)]
    return vector(vector, bit), lambda context, builder, signature, values: _shuffle(
        builder, values[0], sources
    )


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, added by halves."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        while half := sums.type.count // 2:
            sums = builder.fadd(*(_shuffle(builder, sums, [*range(at, at + half)]) for at in (0, half)))
        return builder.extract_element(sums, _INT32(0))

    return vector.dtype(vector), emit


@intrinsic
def nonzero_lanes(typing: Any, vector: Any) -> Any:
    """An integer with a bit set for each lane that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compare = builder.fcmp_ordered if vector.dtype == types.float32 else builder.icmp_unsigned
        bits = builder.bitcast(compare("!=", values[0], _zeros(values[0])), ir.IntType(vector.lanes))
        return builder.zext(bits, _INT64)

    return types.int64(vector), emit


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not zero."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def take_next(typing: Any, counter: Any) -> Any:
    """Add one to an array's only int64 and return what it was, in one step that no other thread can split."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, _INT64(1), "monotonic")

    return types.int64(counter), emit


@compiled
def aligned(array: np.ndarray) -> np.ndarray:
    """Drop up to one vector from a flat array's start, so that its vectors do not straddle cache lines."""
    return array[-np.int64(array.ctypes.data) % VECTOR_BYTES // array.itemsize :]
