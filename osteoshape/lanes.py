"""Vectors of single-precision numbers, for use inside the kernels of osteoshape.compiled.

The compiler vectorises only long loops. Rows of a few dozen pixels spend their time in its checks
and scalar remainders, and are several times faster in whole vectors. LLVM splits these to suit the
processor. Nothing checks an index, so an array must have `LANES` numbers from each one onwards.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

LANES = 16

_numba: Any = extending  # It has no annotations.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _numba.intrinsic
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FLAT = types.float32[::1]


class _Lanes(types.Type):
    pass


_LANES: Any = _Lanes("Lanes")
_numba.register_model(_Lanes)(lambda known, own: _numba.models.PrimitiveModel(known, own, _VECTOR))


@_intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """The vector that starts at an index of a flat array."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _LANES(_FLAT, types.intp), emit


@_intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, *arguments[:2]), align=4)

    return types.void(_FLAT, types.intp, _LANES), emit


@_intrinsic
def repeated(_: Any, value: Any) -> Any:
    """The vector with one number in every lane."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(_VECTOR(None), arguments[0], index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))

    return _LANES(types.float32), emit


@_intrinsic
def plus_product(_: Any, total: Any, first: Any, second: Any) -> Any:
    """total + first · second, lane by lane."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES), emit


def _address(context: Any, builder: Any, array: Any, at: Any) -> Any:
    start = context.make_array(_FLAT)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), _VECTOR.as_pointer())
