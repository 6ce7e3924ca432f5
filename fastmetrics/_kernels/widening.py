"""Floats of any width inside kernels, one at a time or in lanes.

Numba has no 16-bit floats, so they arrive as their bits, and the integer type tells the two formats apart.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from .._runtime.lanes import CPU_FEATURES, Lanes, address

FLOAT16_BITS, BFLOAT16_BITS = np.dtype(np.uint16), np.dtype(np.int16)

_INT32, _INT64, _FLOAT32 = ir.IntType(32), ir.IntType(64), ir.FloatType()


def _converts_float16() -> bool:
    """Without the instruction LLVM calls a library function, which Numba may not be able to link."""
    return "+f16c" in CPU_FEATURES and "+avx" in CPU_FEATURES


def _as_float32(builder: Any, value: Any, dtype: Any) -> Any:
    """Emit the conversion of a scalar or a vector that is float32 or narrower."""

    def shaped(element: Any) -> Any:
        return ir.VectorType(element, value.type.count) if isinstance(value.type, ir.VectorType) else element

    if dtype == types.float32:
        return value
    whole, single = shaped(_INT32), shaped(_FLOAT32)
    if dtype == from_dtype(BFLOAT16_BITS):
        return builder.bitcast(builder.shl(builder.zext(value, whole), whole(16)), single)
    if _converts_float16():
        return builder.fpext(builder.bitcast(value, shaped(ir.HalfType())), single)
    bits = builder.zext(value, whole)
    size = builder.and_(bits, whole(0x7FFF))
    # Move the exponent's bias from 15 to 127; the top exponent, of infinity and NaN, must stay the top one.
    rebias = builder.select(builder.icmp_signed("<", size, whole(0x7C00)), whole(112 << 23), whole(224 << 23))
    normal = builder.add(builder.shl(size, whole(13)), rebias)
    subnormal = builder.bitcast(builder.fmul(builder.sitofp(size, single), single(2.0**-24)), whole)
    magnitude = builder.select(builder.icmp_signed("<", size, whole(0x400)), subnormal, normal)
    return builder.bitcast(builder.or_(magnitude, builder.shl(builder.xor(bits, size), whole(16))), single)


@intrinsic
def widened(_: Any, value: Any) -> Any:
    """A float of any width as float64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if value == types.float64:
            return args[0]
        return builder.fpext(_as_float32(builder, args[0], value), ir.DoubleType())

    return types.float64(value), emit


@intrinsic
def load_float32(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Lanes of float32, from `count` values at `index` of a flat, contiguous array of floats that narrow or narrower.

    The lanes beyond them are zero, and their memory is not read.
    """
    kind = Lanes(types.float32)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, mask = (
            ir.VectorType(each, kind.count) for each in (context.get_value_type(array.dtype), ir.IntType(1))
        )
        first = builder.bitcast(address(context, builder, array, *args), vector.as_pointer())
        bits = builder.trunc(builder.sub(builder.shl(_INT64(1), args[2]), _INT64(1)), ir.IntType(kind.count))
        arguments = [first, _INT32(array.dtype.bitwidth // 8), builder.bitcast(bits, mask), vector(None)]
        symbol = f"llvm.masked.load.v{kind.count}{'f32' if array.dtype == types.float32 else 'i16'}.p0"
        masked_load = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [each.type for each in arguments]), symbol
        )
        return _as_float32(builder, builder.call(masked_load, arguments), array.dtype)

    return kind(array, types.int64, types.int64), emit


@intrinsic
def folded_to_float64(_: Any, values: Any) -> Any:
    """Lanes of float64 with the same total as these lanes of float32."""
    kind = Lanes(types.float64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        picks = [ir.VectorType(_INT32, kind.count)(list(range(at, at + kind.count))) for at in (0, kind.count)]
        halves = [builder.shuffle_vector(args[0], args[0], pick) for pick in picks]
        return builder.fadd(*(builder.fpext(half, context.get_value_type(kind)) for half in halves))

    return kind(values), emit


@intrinsic
def low_bits_as_exponent(_: Any, values: Any) -> Any:
    """In each lane of float32, the power of two whose exponent field is the lane's lowest bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = ir.VectorType(_INT32, values.count)
        return builder.bitcast(builder.shl(builder.bitcast(args[0], whole), whole(23)), args[0].type)

    return values(values), emit
