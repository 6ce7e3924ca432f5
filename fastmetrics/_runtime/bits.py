"""Operations on bits and bytes that Numba lacks."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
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


@intrinsic
def move_values(_: Any, source: Any, start: Any, target: Any, at: Any, count: Any) -> Any:
    """``memmove`` between contiguous arrays of one dtype. A loop would take LLVM far longer to compile."""
    source, target = (kind.type if isinstance(kind, types.Optional) else kind for kind in (source, target))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = [
            builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
            for kind, array, offset in ((target, args[2], args[3]), (source, args[0], args[1]))
        ]
        cgutils.raw_memmove(builder, *addresses, args[4], source.dtype.bitwidth // 8)

    return types.void(source, types.int64, target, types.int64, types.int64), emit
