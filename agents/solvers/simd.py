"""Vectors for compiled code, with `+ - * & | >>`.

LLVM maps the vectors to whatever SIMD the processor has. The solvers shuffle lanes and walk sparse
sets, which LLVM does not vectorise by itself. The solvers' vectors have 64 bytes. The networks'
vectors are *quads* of four float32s, and shipped weights depend on the order of their sums.

Each intrinsic's first argument is numba's typing context or LLVM's builder; callers leave it out.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from golf_env.system.compiled import compiled

VECTOR_BYTES = 64
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_FRACTION_BITS = 23  # of a float32
_EXPONENT_BIAS = 127  # of a float32
_LOG_BULGE = 0.34375  # log2(1 + f) is near f + this * f * (1 - f)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int = 0) -> None:
        self.dtype = dtype
        self.lanes = lanes or 8 * VECTOR_BYTES // dtype.bitwidth
        super().__init__(name=f"Vector({dtype}, {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


Quad = Any
_QUAD = Vector(types.float32, 4)


def _shuffle(builder: Any, vector: Any, sources: list[int]) -> Any:
    """Lane `j` becomes lane `sources[j]`; a source past the last lane gives zero."""
    zeros = vector.type(None)
    mask = ir.VectorType(_INT32, len(sources))(sources)
    return builder.shuffle_vector(vector, zeros, mask)


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments, **flags)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """A number stands for itself in every lane."""
    if kind == vector:
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    number = context.cast(builder, value, kind, vector.dtype)
    return _shuffle(builder, builder.insert_element(blank, number, _INT32(0)), [0] * vector.lanes)


def _define(operation: Any, instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        return next((side for side in (left, right) if isinstance(side, Vector)), None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        sides = [_as_vector(context, builder, *pair, signature.return_type) for pair in pairs]
        return getattr(builder, instruction)(*sides)

    type_callable(operation)(lambda context: result)
    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(operation, *kinds)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.rshift, "lshr")


def _address(context: Any, builder: Any, kind: Any, values: Any, vector: Vector) -> Any:
    """Return the address of a vector in a flat array.

    The index of a quad counts quads. The index of any other vector counts elements.
    """
    array = context.make_array(kind)(context, builder, values[0])
    index = values[1]
    offset = builder.mul(index, _INT64(4)) if vector == _QUAD else index
    first = builder.gep(array.data, [offset])
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def _loading(array: Any, vector: Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, vector), align=1)

    return vector(array, types.int64), emit


def _storing(array: Any, given: Any, vector: Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _as_vector(context, builder, values[2], given, vector)
        builder.store(value, _address(context, builder, array, values, vector), align=1)

    return types.void(array, types.int64, given), emit


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    return _loading(array, Vector(array.dtype))


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    return _storing(array, value, value if isinstance(value, Vector) else Vector(array.dtype))


@intrinsic
def load_quad(typing: Any, array: Any, index: Any) -> Any:
    return _loading(array, _QUAD)


@intrinsic
def store_quad(typing: Any, array: Any, index: Any, value: Any) -> Any:
    return _storing(array, value, _QUAD)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring a vector into the cache. The index may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values, Vector(array.dtype))
        address = builder.bitcast(address, context.get_value_type(types.voidptr))
        to_read = _INT32(0)
        keep_close = _INT32(3)
        data = _INT32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, to_read, keep_close, data])

    return types.void(array, types.int64), emit


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """A vector with the number in every lane."""
    vector = Vector(number)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], number, vector)

    return vector(number), emit


def _instructions(signature: Callable[..., Any]) -> Any:
    """Make an intrinsic of a function that emits LLVM's code.

    `signature` takes the types of the arguments.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        @functools.wraps(emit)
        def typed(typing: Any, *kinds: Any) -> Any:
            return signature(*kinds), lambda context, builder, _, values: emit(builder, *values)

        return intrinsic(typed)

    return decorate


@_instructions(lambda *_: _QUAD(*[types.float32] * 4))
def quad(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    made = ir.VectorType(a.type, 4)(None)
    for place, value in enumerate((a, b, c, d)):
        made = builder.insert_element(made, value, _INT32(place))
    return made


@_instructions(lambda vector, _: vector.dtype(vector, types.int64))
def lane(builder: Any, vector: Any, index: Any) -> Any:
    return builder.extract_element(vector, index)


@_instructions(lambda vector: Vector(vector.dtype, vector.lanes // 2)(vector))
def lower_half(builder: Any, vector: Any) -> Any:
    return _shuffle(builder, vector, [*range(vector.type.count // 2)])


@_instructions(lambda vector, _: vector(vector, vector))
def larger(builder: Any, left: Any, right: Any) -> Any:
    """The larger value in each lane.

    This uses no comparison, because LLVM would turn a comparison into a masked store. AMD's
    processors do masked stores slowly.
    """
    name = f"llvm.maxnum.v{left.type.count}f32"
    return _call(builder, name, left.type, [left, right], fastmath=("nnan", "nsz"))


@intrinsic(prefer_literal=True)
def from_lane_without(typing: Any, vector: Any, bit: Any) -> Any:
    """A lane whose number has the bit takes the value of the lane without that bit.

    The other lanes take zero.
    """
    flag = 1 << bit.literal_value
    lanes = vector.lanes
    sources = [place ^ flag if place & flag else lanes + place for place in range(lanes)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], sources)

    return vector(vector, bit), emit


@_instructions(lambda vector: vector.dtype(vector))
def total(builder: Any, sums: Any) -> Any:
    """The sum of the lanes, added by halves."""
    while half := sums.type.count // 2:
        lower = _shuffle(builder, sums, [*range(half)])
        upper = _shuffle(builder, sums, [*range(half, 2 * half)])
        sums = builder.fadd(lower, upper)
    return builder.extract_element(sums, _INT32(0))


def _running_sum(step: int) -> Any:
    @_instructions(lambda _: _QUAD(_QUAD))
    def running_sum(builder: Any, sums: Any) -> Any:
        for shift in (step, 2 * step):
            sources = [place - shift if 0 <= place - shift < 4 else 4 for place in range(4)]
            sums = builder.fadd(sums, _shuffle(builder, sums, sources))
        return sums

    return running_sum


sums_up_to = _running_sum(1)  # adds to each lane the lanes before it
sums_from = _running_sum(-1)  # adds to each lane the lanes after it


@_instructions(lambda _: _QUAD(_QUAD))
def log2(builder: Any, quad: Any) -> Any:
    """Within 0.01, from the floats' bits: the exponent, and a parabola in the fraction."""
    floats = quad.type
    whole = ir.VectorType(_INT32, 4)
    one = 1 << _FRACTION_BITS

    def scaled(bits: Any, scale: float) -> Any:
        return builder.fmul(builder.sitofp(bits, floats), floats([scale / one] * 4))

    bits = builder.bitcast(quad, whole)
    fraction = builder.and_(bits, whole([one - 1] * 4))
    rest = builder.sub(whole([one] * 4), fraction)
    line = scaled(builder.sub(bits, whole([_EXPONENT_BIAS * one] * 4)), 1)
    return builder.fadd(line, builder.fmul(scaled(fraction, _LOG_BULGE), scaled(rest, 1)))


@_instructions(lambda vector: types.int64(vector))
def nonzero_lanes(builder: Any, vector: Any) -> Any:
    """An integer with a bit set for each lane that is not zero."""
    is_float = vector.type.element == ir.FloatType()
    compare = builder.fcmp_ordered if is_float else builder.icmp_unsigned
    bits = builder.bitcast(compare("!=", vector, vector.type(None)), ir.IntType(vector.type.count))
    return builder.zext(bits, _INT64)


@_instructions(lambda _: types.int64(types.int64))
def lowest_bit(builder: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not zero."""
    return builder.cttz(word, ir.IntType(1)(1))


@_instructions(lambda _: types.int64(types.int64))
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@intrinsic
def take_next(typing: Any, counter: Any) -> Any:
    """Add one to an array's only int64, and return what it was before.

    This is one step, which no other thread can split.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, _INT64(1), "monotonic")

    return types.int64(counter), emit


@compiled
def aligned(array: np.ndarray) -> np.ndarray:
    """Drop up to one vector from a flat array's start.

    The vectors of the array that is left do not straddle cache lines.
    """
    return array[-np.int64(array.ctypes.data) % VECTOR_BYTES // array.itemsize :]
