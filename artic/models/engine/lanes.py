"""A row of float32 values that compiled code keeps in the processor's vector registers.

numba vectorises only innermost loops, and so cannot keep a block of sums in registers while a
matrix product runs over them. Inside a kernel, lanes take ``+``, ``-``, ``*`` and ``/`` with
each other and with numbers. They must never hold infinity or NaN.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, codegen, config, types
from numba.extending import intrinsic, models, overload, register_model

from artic.core.compiled import inline_kernel

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 64 if "+avx512f" in _FEATURES else 16
"""Four rows of this width fill half of the vector registers. It differs among machines."""

Lanes = Any
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
_FLAGS = ("contract", "nnan", "ninf", "nsz")
_MANTISSA = 2.0**23


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda owner, kind: models.PrimitiveModel(owner, kind, _FLOATS))


def _as_lanes(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _unary(build: Callable[[Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, _as_lanes(context, builder, signature.args[0], values[0]))

    return intrinsic(lambda _, a: (_LANES(a), generate))


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return build(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    return intrinsic(lambda _, a, b: (_LANES(a, b), generate))


def _define(operation: Any, instruction: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS))
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

repeat = _unary(lambda builder, a: a)
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_to_bits = _unary(lambda builder, a: builder.sitofp(builder.bitcast(a, _INTEGERS), _FLOATS))


@_unary
def _whole_part(builder: Any, a: Any) -> Any:
    return builder.sitofp(builder.fptosi(a, _INTEGERS), _FLOATS)


@_unary
def _power_of_two(builder: Any, biased: Any) -> Any:
    """Return 2 to the power of (the whole part of ``biased``, less 127)."""
    return builder.bitcast(builder.shl(builder.fptosi(biased, _INTEGERS), _INTEGERS(23)), _FLOATS)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, row = signature.args[0], context.cast(builder, values[1], signature.args[1], types.intp)
    assert (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")
    rows = cgutils.create_struct_proxy(kind)(context, builder, values[0]).data
    return builder.gep(builder.bitcast(rows, _FLOATS.as_pointer()), [row])


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, table: Any, row: Any) -> Any:
    """Return a row of a (row, `WIDTH`) table."""
    return _LANES(table, row), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    """Set a row of a (row, `WIDTH`) table."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(table, row, _LANES), generate


@inline_kernel
def exp(x: Lanes) -> Lanes:
    """Return e to the x for x <= 0, to a part in a million. Nothing falls under e to the -80."""
    power = maximum(x, -80) * 1.4426950408889634
    biased = power + 127.5
    y = power - (_whole_part(biased) - 127)
    series = 0.05550893 + y * (0.00967174 + y * 0.00132187)
    return (1 + y * (0.69314686 + y * (0.24022237 + y * series))) * _power_of_two(biased)


@inline_kernel
def log(x: Lanes) -> Lanes:
    """Return the natural log of x >= 1."""
    whole = _whole_part(_to_bits(x) * (1 / _MANTISSA) - 126.45)
    mantissa = x * _power_of_two(127 - whole)
    z = (mantissa - 1) / (mantissa + 1)
    y = z * z
    return whole * 0.6931471805599453 + z * (2 + y * (2 / 3 + y * (2 / 5 + y * (2 / 7))))
