"""Vectors for kernels whose loops are too short or too irregular for the compiler to vectorise.

They are LLVM's own, so they compile for any processor. Operators work lane by lane, and a scalar operand takes the
vector's type. Arrays are contiguous and indexed flat, without any check. These functions exist only inside kernels.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once, get_or_insert_function, memset
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
LANE = np.arange(LANES, dtype=np.int32)  # each lane's number

Lanes: TypeAlias = Any
Pointer: TypeAlias = Any
"""Stands in for an array, and can be indexed. Passing it costs nothing, while passing an array counts a reference."""
_Type: TypeAlias = Any  # numba's description of an argument
_Recipe = tuple[Any, Callable[..., Any]]  # a signature, and what emits its instructions

_primitive: Callable[[Callable[..., _Recipe]], Callable[..., Any]] = intrinsic(prefer_literal=True)

# The builder's method for floats, signed and unsigned integers.
_ARITHMETIC = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", "sdiv", "udiv"),
    "and": ("", "and_", "and_"),
    "or": ("", "or_", "or_"),
    "lshift": ("", "shl", "shl"),
    "rshift": ("", "ashr", "lshr"),
}
_COMPARISONS = {operator.lt: "<", operator.gt: ">", operator.ge: ">=", operator.eq: "=="}
_COMPARERS = ("fcmp_ordered", "icmp_signed", "icmp_unsigned")


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: _Type, count: int) -> None:
        self.dtype, self.count = types.unliteral(dtype), count
        super().__init__(f"{count} lanes of {self.dtype}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


@_primitive
def address(_: Any, array: _Type, at: _Type) -> _Recipe:
    """A Pointer to element `at`. It does not keep the array alive: the array must belong to a caller."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _pointer(context, builder, array, values[0], values[1], array.dtype)

    return types.CPointer(array.dtype)(array, types.intp), emit


@_primitive
def scratch(_: Any, count: _Type, dtype: _Type) -> _Recipe:
    """A Pointer to `count` (a constant) zeros on the stack, which last until the kernel that asked returns."""
    element = dtype.instance_type

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        first = alloca_once(builder, context.get_value_type(element), count.literal_value)
        first.align = 4 * LANES
        memset(builder, first, context.get_constant(types.intp, count.literal_value * element.bitwidth // 8), 0)
        return first

    return types.CPointer(element)(count, dtype), emit


@_primitive
def load(_: Any, array: _Type, at: _Type, count: _Type) -> _Recipe:
    """`count` (a constant) elements from `at`."""
    vector = _Vector(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, values[0], values[1], vector), align=1)

    return vector(array, types.intp, count), emit


@_primitive
def item(_: Any, array: _Type, at: _Type) -> _Recipe:
    """One element, as a scalar."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, values[0], values[1], array.dtype))

    return array.dtype(array, types.intp), emit


@_primitive
def store(_: Any, array: _Type, at: _Type, vector: _Type) -> _Recipe:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values[0], values[1], vector), align=1)

    return types.void(array, types.intp, vector), emit


@_primitive
def splat(_: Any, scalar: _Type, count: _Type) -> _Recipe:
    """`count` (a constant) copies of `scalar`."""
    vector = _Vector(scalar, count.literal_value)
    return vector(scalar, count), lambda context, builder, _, values: _widen(
        context, builder, values[0], scalar, vector
    )


@_primitive
def convert(_: Any, vector: _Type, dtype: _Type) -> _Recipe:
    """As C does: between integers of two widths, or between signed integers and floats."""
    old, new = vector.dtype, dtype.instance_type
    if isinstance(old, types.Float) or isinstance(new, types.Float):
        method = "fptosi" if isinstance(old, types.Float) else "sitofp"
    else:
        method = "trunc" if new.bitwidth < old.bitwidth else "sext" if old.signed else "zext"
    return _Vector(new, vector.count)(vector, dtype), _cast(method)


@_primitive
def view(_: Any, vector: _Type, dtype: _Type) -> _Recipe:
    """The same bytes as another type."""
    new = dtype.instance_type
    return _Vector(new, vector.count * vector.dtype.bitwidth // new.bitwidth)(vector, dtype), _cast("bitcast")


@_primitive
def bits(_: Any, mask: _Type) -> _Recipe:
    """The result of comparing up to 16 lanes, as an integer whose lowest bit is the first lane's."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(16))

    return types.uint16(mask), emit


@_primitive
def where(_: Any, mask: _Type, yes: _Type, no: _Type) -> _Recipe:
    vector = yes if isinstance(yes, _Vector) else no

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        choices = (_widen(context, builder, *each, vector) for each in zip(values[1:], (yes, no), strict=True))
        return builder.select(values[0], *choices)

    return vector(mask, yes, no), emit


@_primitive
def every_other(_: Any, vector: _Type, first: _Type) -> _Recipe:
    """The even lanes if `first` (a constant) is 0, and the odd ones if it is 1."""
    order = range(first.literal_value, vector.count, 2)
    result = _Vector(vector.dtype, len(order))
    return result(vector, first), lambda _, builder, __, values: _shuffle(builder, values[0], values[0], order)


@_primitive
def every(_: Any, vector: _Type, step: _Type) -> _Recipe:
    """The first lane, and each that is `step` (a constant) after another."""
    order = range(0, vector.count, step.literal_value)
    result = _Vector(vector.dtype, len(order))
    return result(vector, step), lambda _, builder, __, values: _shuffle(builder, values[0], values[0], order)


@_primitive
def interleave(_: Any, a: _Type, b: _Type) -> _Recipe:
    order = [lane + side * a.count for lane in range(a.count) for side in range(2)]
    return _Vector(a.dtype, len(order))(a, b), lambda _, builder, __, values: _shuffle(
        builder, values[0], values[1], order
    )


@_primitive
def sqrt(_: Any, vector: _Type) -> _Recipe:
    return vector(vector), _call(f"llvm.sqrt.v{vector.count}f32")


@_primitive
def rint(_: Any, vector: _Type) -> _Recipe:
    return vector(vector), _call(f"llvm.rint.v{vector.count}f32")


@_primitive
def absolute(_: Any, vector: _Type) -> _Recipe:
    return vector(vector), _call(f"llvm.fabs.v{vector.count}f32")


@_primitive
def total(_: Any, vector: _Type) -> _Recipe:
    """The sum of 32-bit integers."""
    return types.int32(vector), _call(f"llvm.vector.reduce.add.v{vector.count}i32")


@_primitive
def greatest(_: Any, vector: _Type) -> _Recipe:
    """The greatest of 32-bit integers."""
    return types.int32(vector), _call(f"llvm.vector.reduce.smax.v{vector.count}i32")


@_primitive
def running_total(_: Any, vector: _Type, before: _Type) -> _Recipe:
    """Of integers: each lane plus those before it, plus the last lane of `before`."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        sums, count = values[0], vector.count
        for step in (1 << power for power in range((count - 1).bit_length())):
            sums = builder.add(sums, _shuffle(builder, sums.type(None), sums, range(count - step, 2 * count - step)))
        return builder.add(sums, _shuffle(builder, values[1], values[1], [count - 1] * count))

    return vector(vector, vector), emit


def _pointer(context: Any, builder: Any, array: _Type, value: Any, at: Any, target: _Type) -> Any:
    first = value if isinstance(array, types.CPointer) else context.make_array(array)(context, builder, value).data
    element = builder.gep(first, [at])
    return builder.bitcast(element, context.get_value_type(target).as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, order: Iterable[int]) -> Any:
    lanes = list(order)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes))


def _widen(context: Any, builder: Any, value: Any, given: _Type, vector: _Vector) -> Any:
    if isinstance(given, _Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(blank, context.cast(builder, value, given, vector.dtype), ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * vector.count)


def _cast(method: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, method)(values[0], context.get_value_type(signature.return_type))

    return emit


def _call(name: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(context.get_value_type(signature.return_type), [values[0].type])
        return builder.call(get_or_insert_function(builder.module, prototype, name), values)

    return emit


def _define(function: Callable[..., Any], methods: tuple[str, str, str], *comparison: str) -> None:
    """Give vectors an operator. The vector comes first."""

    def result(a: _Type, b: _Type) -> _Vector | None:
        if not isinstance(a, _Vector) or not (a == b or isinstance(b, types.Number)):
            return None
        return _Vector(types.boolean, a.count) if comparison else a

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = signature.args
        method = methods[0 if isinstance(a.dtype, types.Float) else 1 if a.dtype.signed else 2]
        return getattr(builder, method)(*comparison, values[0], _widen(context, builder, values[1], b, a))

    type_callable(function)(lambda _: result)
    lower_builtin(function, _Vector, types.Any)(emit)


for _name, _methods in _ARITHMETIC.items():
    _define(getattr(operator, f"__{_name}__"), _methods)
    _define(getattr(operator, f"__i{_name}__"), _methods)
for _function, _symbol in _COMPARISONS.items():
    _define(_function, _COMPARERS, _symbol)
