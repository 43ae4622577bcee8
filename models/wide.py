"""numba types for several 64-bit words side by side, which one vector instruction works on.

numba vectorises long loops by itself, but not work on short rows that are picked from a list.
LLVM turns each type into whatever vectors the machine has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic


class _Wide(types.Type):
    def __init__(self, words: int) -> None:
        super().__init__(f"Wide{words}")
        self.words = words

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(64), self.words)


register_model(_Wide)(lambda manager, wide: models.PrimitiveModel(manager, wide, wide.vector))


def _lowering(result: types.Type, arguments: tuple, build: Callable) -> tuple:
    return result(*arguments), lambda context, builder, _, values: build(context, builder, *values)


def _address(
    context: Any, builder: Any, kind: types.Array, wide: _Wide, array: Any, at: Any
) -> Any:
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), wide.vector.as_pointer())


def _repeated(builder: Any, wide: _Wide, word: Any) -> Any:
    vector = wide.vector(None)
    for place in range(wide.words):
        vector = builder.insert_element(vector, word, ir.IntType(32)(place))
    return vector


def vectors(count: int) -> tuple[Any, Any]:
    """The functions `load` and `repeat`, for vectors of so many words."""
    wide = _Wide(count)

    @intrinsic
    def load(typing: Any, words: types.Array, index: types.Integer) -> tuple:
        """The words from `index` on, of a contiguous array. Nothing checks that they exist."""

        def build(context: Any, builder: Any, array: Any, at: Any) -> Any:
            return builder.load(_address(context, builder, words, wide, array, at), align=8)

        return _lowering(wide, (words, types.intp), build)

    @intrinsic
    def repeat(typing: Any, word: types.Integer) -> tuple:
        return _lowering(wide, (types.uint64,), lambda _, builder, w: _repeated(builder, wide, w))

    return load, repeat


@intrinsic
def store(typing: Any, words: types.Array, index: types.Integer, value: _Wide) -> tuple:
    def build(context: Any, builder: Any, array: Any, at: Any, vector: Any) -> None:
        builder.store(vector, _address(context, builder, words, value, array, at), align=8)

    return _lowering(types.none, (words, types.intp, value), build)


@intrinsic
def count_ones(typing: Any, value: _Wide) -> tuple:
    """Of each word."""

    def build(context: Any, builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(value.vector, [value.vector])
        name = f"llvm.ctpop.v{value.words}i64"
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), [vector])

    return _lowering(value, (value,), build)


@intrinsic
def ones(typing: Any, word: types.Integer) -> tuple:
    return _lowering(types.uint64, (types.uint64,), lambda _, builder, bits: builder.ctpop(bits))


@intrinsic
def at_least(
    typing: Any, values: types.Array, left: types.Integer, right: types.Integer, least: Any
) -> tuple:
    """Bit i tells whether values[left + i] - values[right + i] >= least, in flat int32 `values`."""
    wide, numbers = _Wide(32), ir.VectorType(ir.IntType(32), 64)

    def build(context: Any, builder: Any, array: Any, first: Any, second: Any, bound: Any) -> Any:
        addresses = (_address(context, builder, values, wide, array, at) for at in (first, second))
        a, b = (builder.bitcast(builder.load(address, align=4), numbers) for address in addresses)
        lone = builder.insert_element(numbers(None), bound, ir.IntType(32)(0))
        bounds = builder.shuffle_vector(lone, lone, numbers(None))
        return builder.bitcast(builder.icmp_signed(">=", builder.sub(a, b), bounds), ir.IntType(64))

    return _lowering(types.uint64, (values, types.intp, types.intp, types.int32), build)


def _define(operation: Callable, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: _Wide, right: _Wide | types.Integer) -> tuple:
        def build(context: Any, builder: Any, a: Any, b: Any) -> Any:
            return getattr(builder, instruction)(
                a, b if right == left else _repeated(builder, left, b)
            )

        return _lowering(left, (left, left if right == left else types.uint64), build)

    @overload(operation)
    def choose(left, right):  # type: ignore[no-untyped-def]
        if isinstance(left, _Wide):
            return lambda left, right: apply(left, right)


_define(operator.add, "add")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.rshift, "lshr")
_define(operator.lshift, "shl")
