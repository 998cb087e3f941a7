"""Short vector operations for Numba kernels, whose own vectoriser gives up on loops of a few elements.

Arrays must be one-dimensional and contiguous, and nothing checks their bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from pellucid.arrays import Floats

LANES = 4
# Numba passes an intrinsic its first argument, which type checkers cannot know.
vector_code: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def add_scaled(target: Floats, at: int, source: Floats, start: int, factor: float) -> None:
    """Add factor times LANES elements of the source to the target."""
    target[at : at + LANES] += factor * source[start : start + LANES]


def add_pair(target: Floats, at: int, first: float, second: float) -> None:
    """Add two numbers to two neighbouring elements."""
    target[at : at + 2] += first, second


def vector_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any, lanes: int) -> Any:
    """Point at `lanes` elements of an array, as one vector."""
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def vector_of(builder: Any, elements: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(elements[0].type, len(elements)), ir.Undefined)
    for lane, element in enumerate(elements):
        vector = builder.insert_element(vector, element, ir.IntType(32)(lane))
    return vector


def _accumulate(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(builder.fadd(builder.load(pointer, align=1), vector), pointer, align=1)


@vector_code
def _add_scaled(typing: Any, target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = builder.load(vector_pointer(context, builder, source, args[2], args[3], LANES), align=1)
        scaled = builder.fmul(values, vector_of(builder, [args[4]] * LANES))
        _accumulate(builder, vector_pointer(context, builder, target, args[0], args[1], LANES), scaled)

    return types.void(target, types.intp, source, types.intp, target.dtype), generate


@vector_code
def _add_pair(typing: Any, target: Any, at: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _accumulate(
            builder, vector_pointer(context, builder, target, args[0], args[1], 2), vector_of(builder, args[2:])
        )

    return types.void(target, types.intp, target.dtype, target.dtype), generate


@overload(add_scaled, inline="always")
def _compiled_add_scaled(target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
    def compiled(target: Any, at: Any, source: Any, start: Any, factor: Any) -> None:
        _add_scaled(target, at, source, start, factor)

    return compiled


@overload(add_pair, inline="always")
def _compiled_add_pair(target: Any, at: Any, first: Any, second: Any) -> Any:
    def compiled(target: Any, at: Any, first: Any, second: Any) -> None:
        _add_pair(target, at, first, second)

    return compiled
