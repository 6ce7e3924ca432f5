"""A SIMD vector type for kernels, two of the CPU's own vectors wide. LLVM lowers it on any CPU.

Lanes have ``+``, ``-`` and ``*``, and the functions below. No operation mixes lanes but `total`, so what a lane
computes does not depend on how many there are.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_NATIVE_VECTORS = 2  # one leaves the arithmetic units waiting, and four spill registers
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


CPU_FEATURES = (codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
LANE_BYTES = _NATIVE_VECTORS * (64 if "+avx512f" in CPU_FEATURES else 32 if "+avx" in CPU_FEATURES else 16)
LANES = LANE_BYTES // 8  # of float64; float32 has twice as many

unsigned = np.uint64  # an index of this type is not tested for wrapping around


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, LANE_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, count: Any) -> Any:
    """Emit a pointer to `count` values of a flat, contiguous array, and the bounds check if those are on."""
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        beyond = builder.icmp_unsigned(">", builder.add(index, count), view.nitems)
        with builder.if_then(builder.or_(beyond, builder.icmp_signed("<", index, _INT64(0))), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("lanes are out of bounds",))
    return builder.gep(view.data, [index])


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    kind = Lanes(array_type.dtype)
    first = address(context, builder, array_type, array, index, _INT64(kind.count))
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The values of a flat, contiguous array from `index` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=array.dtype.bitwidth // 8)

    return Lanes(array.dtype)(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=array.dtype.bitwidth // 8)

    return types.void(array, types.int64, Lanes(array.dtype)), emit


@intrinsic
def spread(_: Any, value: Any, like: Any) -> Any:
    """`value` in every lane, in the precision of the array or lanes `like`."""
    kind = Lanes(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scalar = context.cast(builder, args[0], value, like.dtype)
        first = builder.insert_element(context.get_value_type(kind)(None), scalar, _INT32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT32, kind.count)(None))

    return kind(value, like), emit


@intrinsic
def extract(_: Any, values: Any, lane: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return values.dtype(values, types.int64), emit


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of all lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, count = args[0], values.count
        while count := count // 2:
            halves = [ir.VectorType(_INT32, count)(list(range(start, start + count))) for start in (0, count)]
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, _INT32(0))

    return values.dtype(values), emit


@intrinsic
def at_most(_: Any, a: Any, b: Any) -> Any:
    """An integer with a bit set for each lane in which a <= b."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(a.count)), _INT64)

    return types.int64(a, a), emit


@intrinsic
def if_below(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args[:2]), *args[2:])

    return a(a, a, a, a), emit


def _chooser(comparison: str) -> Any:
    # One instruction on x86, where LLVM's own minimum needs three for the sake of NaN.
    @intrinsic
    def choose(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *args), *args)

        return a(a, a), emit

    return choose


minimum, maximum = _chooser("<"), _chooser(">")
_INTEGER_MINIMUM = {32: "+sse4.1" in CPU_FEATURES, 64: "+avx512f" in CPU_FEATURES}  # by width: is it one instruction?


@intrinsic
def minimum_of_magnitudes(_: Any, a: Any, b: Any) -> Any:
    """`minimum` where neither is negative or NaN. Such floats order as their bits do, and integers are compared on
    other execution units than floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _INTEGER_MINIMUM[a.dtype.bitwidth]:
            return builder.select(builder.fcmp_ordered("<", *args), *args)
        bits = [builder.bitcast(each, ir.VectorType(ir.IntType(a.dtype.bitwidth), a.count)) for each in args]
        return builder.bitcast(builder.select(builder.icmp_signed("<", *bits), *bits), args[0].type)

    return a(a, a), emit


def _call_llvm(name: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, vector = signature.return_type, args[0].type
        symbol = f"llvm.{name}.v{kind.count}f{kind.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * len(args)), symbol)
        return builder.call(function, args)

    return emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused wherever the CPU can, so that it rounds alike in every kernel."""
    return a(a, a, a), _call_llvm("fmuladd")


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    return a(a), _call_llvm("fabs")


@intrinsic
def square_root(_: Any, a: Any) -> Any:
    return a(a), _call_llvm("sqrt")


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Lanes) and a == b else None

    @lower_builtin(operation, Lanes, Lanes)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
