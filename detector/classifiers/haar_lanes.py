"""`Lanes`, a value for kernels only: `LANES` float32 that LLVM keeps in the processor's vector registers.

numba vectorises one long loop, but cannot keep a short vector in registers from one tree of a cascade to the next.
Nothing here checks an index. The arrays are flat and contiguous.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

Lanes = Any
"""The annotation for such a value."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)

_LanesType = type("_LanesType", (types.Type,), {"__module__": __name__})
_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


class _Code:
    """Writes the instructions of one operation, whose operands are `values` of the numba types `kinds`."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, kinds, values

    def lanes(self, operand: int) -> Any:
        """A number stands for lanes that all hold it."""
        if self.kinds[operand] == _LANES:
            return self.values[operand]
        number = self.context.cast(self.builder, self.values[operand], self.kinds[operand], types.float32)
        first = self.builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, first, _WORDS(None))

    def address(self, vector: Any, *indices: int) -> Any:
        """In the array that is operand 0, at the sum of the operands `indices`."""
        pointer = self.context.make_array(self.kinds[0])(self.context, self.builder, self.values[0]).data
        for each in indices:
            index = self.context.cast(self.builder, self.values[each], self.kinds[each], types.intp)
            pointer = self.builder.gep(pointer, [index])
        return self.builder.bitcast(pointer, vector.as_pointer())

    def less(self) -> Any:
        return self.builder.fcmp_ordered("<", self.lanes(0), self.lanes(1))


def _typed(result: Any, write: Callable[[_Code], Any], *kinds: Any) -> tuple[Any, Any]:
    return result(*kinds), lambda context, builder, signature, values: write(
        _Code(context, builder, signature.args, values)
    )


def _operation(typer: Callable[..., tuple[Any, Any]]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(typer)
    return compiled


@_operation
def filled(_: Any, number: Any) -> tuple[Any, Any]:
    return _typed(_LANES, lambda code: code.lanes(0), number)


@_operation
def load(_: Any, floats: Any, start: Any) -> tuple[Any, Any]:
    return _typed(_LANES, lambda code: code.builder.load(code.address(_FLOATS, 1), align=4), floats, start)


@_operation
def store(_: Any, floats: Any, start: Any, lanes: Any) -> tuple[Any, Any]:
    def write(code: _Code) -> None:
        code.builder.store(code.lanes(2), code.address(_FLOATS, 1), align=4)

    return _typed(types.void, write, floats, start, lanes)


@_operation
def box_sums(_: Any, integral: Any, start: Any, a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """a - b - c + d at these offsets from `start` in an int32 `integral`. Exact even if the integral has wrapped."""

    def write(code: _Code) -> Any:
        build = code.builder
        a, b, c, d = (build.load(code.address(_WORDS, 1, corner), align=4) for corner in range(2, 6))
        return build.sitofp(build.sub(build.add(a, d), build.add(b, c)), _FLOATS)

    return _typed(_LANES, write, integral, start, a, b, c, d)


@_operation
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> tuple[Any, Any]:
    def write(code: _Code) -> Any:
        return code.builder.select(code.less(), code.lanes(2), code.lanes(3))

    return _typed(_LANES, write, left, right, then, otherwise)


@_operation
def less_bits(_: Any, left: Any, right: Any) -> tuple[Any, Any]:
    """Bit i says whether left < right in lane i."""

    def write(code: _Code) -> Any:
        return code.builder.zext(code.builder.bitcast(code.less(), ir.IntType(LANES)), ir.IntType(64))

    return _typed(types.uint64, write, left, right)


@_operation
def square_root(_: Any, lanes: Any) -> tuple[Any, Any]:
    def write(code: _Code) -> Any:
        signature = ir.FunctionType(_FLOATS, [_FLOATS])
        function = cgutils.get_or_insert_function(code.builder.module, signature, f"llvm.sqrt.v{LANES}f32")
        return code.builder.call(function, [code.lanes(0)])

    return _typed(_LANES, write, lanes)


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    def write(code: _Code) -> Any:
        return getattr(code.builder, instruction)(code.lanes(0), code.lanes(1), flags=["contract"])

    operation = _operation(lambda _, left, right: _typed(_LANES, write, left, right))
    overload(symbol)(lambda left, right: (lambda left, right: operation(left, right)) if left == _LANES else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
