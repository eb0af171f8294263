"""A SIMD vector for Numba kernels: a fixed number of lanes that live in registers.

Numba's own vectoriser keeps running values in memory between loops, which halves the speed of our
inner loops. These functions emit LLVM's portable vector operations instead, and LLVM maps them to
AVX-512, AVX2 or NEON. They work only inside a kernel, and check no bounds.

Lanes support ``+``, ``-``, ``*`` and ``/``; a scalar operand is repeated in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from lowdim.arrays import Array, Floats
from lowdim.kernels.cpu.compiling import step
from lowdim.kernels.layouts import BATCH_BYTES

# A vector fills four AVX-512 registers or eight of AVX2, which is enough to hide their latency.
FLOAT_LANES = BATCH_BYTES // 8


def in_lanes(count: int) -> int:
    """The width of an array that holds ``count`` floats in whole vectors."""
    return -(-count // FLOAT_LANES) * FLOAT_LANES


class Lanes(types.Type):
    """Numba's type for ``BATCH_BYTES`` of floats or unsigned integers."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = BATCH_BYTES * 8 // dtype.bitwidth
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(f"Lanes({dtype})")


_FLOATS = Lanes(types.float64)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, args[0])
    index = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    vector = ir.VectorType(context.get_value_type(array_type.dtype), count)
    return builder.bitcast(pointer, vector.as_pointer())


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    scalar = context.cast(builder, value, given, lanes.dtype)
    empty = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), lanes.count), None)
    return builder.shuffle_vector(first, empty, everywhere)


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """The lanes that start at ``array[row, column]``; the last axis must be contiguous."""
    lanes = Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, lanes.count), align=1)

    return lanes(array, row, column), generate


@intrinsic
def _load_floats(_: Any, array: Any, row: Any, column: Any) -> Any:
    """As `load`, but ``FLOAT_LANES`` values of a float or int32 array, converted to float64."""
    lanes = _FLOATS

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args, lanes.count), align=1)
        convert = builder.fpext if isinstance(array.dtype, types.Float) else builder.sitofp
        return convert(values, context.get_value_type(lanes))

    return lanes(array, row, column), generate


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Start fetching the ``FLOAT_LANES`` values from there. The place need not exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        start = builder.bitcast(_address(context, builder, signature, args, 1), pointer)
        for offset in range(0, FLOAT_LANES * array.dtype.bitwidth // 8, 64):
            # For reading, into the second-level cache, as data.
            builder.call(function, [builder.gep(start, [number(offset)]), *map(number, (0, 2, 1))])

    return types.void(array, row, column), generate


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Write lanes from ``array[row, column]`` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[3], _address(context, builder, signature, args, lanes.count), align=1)

    return types.void(array, row, column, lanes), generate


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """One value in every lane."""
    lanes = Lanes(types.unliteral(value))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], value, lanes)

    return lanes(value), generate


def _binary(emit: Callable[[Any, Lanes, Any, Any], Any], result: Any = None) -> Any:
    """An operation on two vectors, or a vector and a scalar, from the code that emits it."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            a = _spread(context, builder, args[0], left, lanes)
            b = _spread(context, builder, args[1], right, lanes)
            return emit(builder, lanes, a, b)

        return (result or lanes)(left, right), generate

    return operation


def _less(builder: Any, lanes: Lanes, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered("<", a, b) if lanes.is_float else builder.icmp_unsigned("<", a, b)


def _less_bits(builder: Any, lanes: Lanes, a: Any, b: Any) -> Any:
    bits = builder.bitcast(_less(builder, lanes, a, b), ir.IntType(lanes.count))
    return builder.zext(bits, ir.IntType(64))


minimum = _binary(lambda builder, lanes, a, b: builder.select(_less(builder, lanes, a, b), a, b))
maximum = _binary(lambda builder, lanes, a, b: builder.select(_less(builder, lanes, b, a), a, b))
differs = _binary(
    lambda builder, lanes, a, b: builder.uitofp(builder.fcmp_ordered("!=", a, b), a.type)
)
"""1.0 in the lanes that differ, 0.0 in the others."""
less_bits = _binary(_less_bits, types.uint64)
"""An integer whose bit i says whether lane i is less in the first operand than in the second."""


def _call(builder: Any, name: str, *operands: Any) -> Any:
    vector = operands[0].type
    signature = ir.FunctionType(vector, [vector] * len(operands))
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, operands)


def _unary(name: str) -> Any:
    @intrinsic
    def operation(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda context, builder, signature, args: _call(builder, name, *args)

    return operation


magnitude = _unary("fabs")
root = _unary("sqrt")
power = _binary(lambda builder, lanes, a, b: _call(builder, "pow", a, b))


@intrinsic
def where_less(_: Any, left: Any, right: Any, kept: Any) -> Any:
    """``kept`` in the lanes where ``left < right``, and 0 in the others, NaN among them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, values = (
            _spread(context, builder, value, given, _FLOATS)
            for value, given in zip(args, signature.args, strict=True)
        )
        return builder.select(_less(builder, _FLOATS, a, b), values, ir.Constant(a.type, None))

    return _FLOATS(left, right, kept), generate


@intrinsic
def lane_sum(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, added by halves, and so in the same order on every processor."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        [vector] = args
        while (half := vector.type.count // 2) > 0:
            places = ir.VectorType(ir.IntType(32), half)
            low, high = (
                builder.shuffle_vector(vector, vector, places(list(range(first, first + half))))
                for first in (0, half)
            )
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(lanes), generate


@intrinsic
def multiply_add(_: Any, lanes: Any, factor: Any, total: Any) -> Any:
    """``lanes * factor + total``, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = _spread(context, builder, args[1], factor, lanes)
        return _call(builder, "fmuladd", args[0], factors, args[2])

    return lanes(lanes, factor, total), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a non-zero integer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


@intrinsic
def has_wide_registers(_: Any) -> Any:
    """Whether the registers hold eight vectors, as with AVX-512, and not two."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        features = context.codegen().magic_tuple()[2]
        return context.get_constant(types.boolean, "+avx512f" in features)

    return types.boolean(), generate


def _overload_operator(symbol: Any, for_floats: str, for_integers: str) -> None:
    operation = _binary(
        lambda builder, lanes, a, b: getattr(
            builder, for_floats if lanes.is_float else for_integers
        )(a, b)
    )

    @overload(symbol)
    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares this with the lambda
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: operation(a, b)
        return None


_overload_operator(operator.add, "fadd", "add")
_overload_operator(operator.sub, "fsub", "sub")
_overload_operator(operator.mul, "fmul", "mul")
_overload_operator(operator.truediv, "fdiv", "udiv")


@step
def load_padded(array: Array, row: int, column: int, scratch: Floats, spare_row: int) -> Any:
    """Float64 lanes from a float or int32 array. Those past the end of the row are zero."""
    width = array.shape[1] - column
    if width >= FLOAT_LANES:
        return _load_floats(array, row, column)
    store(scratch, spare_row, 0, repeat(0.0))
    for i in range(width):
        scratch[spare_row, i] = array[row, column + i]
    return load(scratch, spare_row, 0)
