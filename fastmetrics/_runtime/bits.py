"""Bit-level operations that Numba lacks. Each is one instruction, and LLVM can vectorise it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _reinterpret(source: Any, target: Any) -> Any:
    @intrinsic
    def reinterpret(_: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(target))

        return target(source), emit

    return reinterpret


bits_of_float = _reinterpret(types.float64, types.int64)
float_of_bits = _reinterpret(types.int64, types.float64)


@intrinsic
def bit_length(_: Any, value: Any) -> Any:
    """As `int.bit_length`, for a value read as 64 unsigned bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(ir.IntType(64)(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.uint64), emit
