"""Where a thread is, and how it works with the others of its block and warp."""

from functools import partial

import numpy as np

from lanewise.language import access, api, arithmetic, library, memory, numbers, sizes
from lanewise.language.arithmetic import ONE, ZERO, binary, compare
from lanewise.language.builder import Builder
from lanewise.language.builtins.maths import bits_of
from lanewise.language.builtins.python import truth
from lanewise.language.builtins.table import Section
from lanewise.language.dialects import AXES
from lanewise.language.numbers import INT, cast, constant
from lanewise.language.sizes import LAUNCH, Bounds, Measure
from lanewise.language.tree import I32, U32, Expr, operation
from lanewise.language.values import (
    Number,
    Refusal,
    Tuple,
    Value,
    as_constant,
    as_integer,
    as_number,
)

UINT32 = np.dtype(np.uint32)
WARP, EVERY_LANE = constant(api.warpsize), constant(0xFFFFFFFF)

place = Section(1, "Where a thread is")


def _counts(unit: str, b: Builder, exact: bool = True) -> Tuple:
    """The threads in a block, or the blocks in the grid, along each axis.

    Unless ``exact``, the code does not depend on the block's shape, so that shapes share it.
    """
    launch, parts = b.program.launch, list[Number]()
    b.program.sees_launch |= exact
    if unit == "thread" and exact and launch.block:
        return Tuple(tuple(map(constant, launch.block)), tuple(AXES))
    most, first = (launch.max_threads, 3) if unit == "thread" else (launch.max_blocks, 0)
    for extent, axis in enumerate(AXES, first):
        count = numbers.integer(operation(f"{unit}s_{axis}", I32), 1, most)
        parts.append(numbers.bounded(count, sizes.exact(sizes.single(Measure(LAUNCH, extent)))))
    return Tuple(tuple(parts), tuple(AXES))


def _indices(unit: str, b: Builder, exact: bool = True) -> Tuple:
    """The thread's place in its block, or the block's in the grid."""
    parts = []
    for axis, count in zip(AXES, _counts(unit, b, exact).parts, strict=True):
        index = numbers.integer(operation(f"{unit}_{axis}", I32), 0, count.high - 1)
        parts.append(numbers.bounded(index, Bounds(ceilings=count.bounds.ceilings).shifted(-1)))
    return Tuple(tuple(parts), tuple(AXES))


place.add(api.threadIdx, partial(_indices, "thread"), is_call=False)
place.add(api.blockIdx, partial(_indices, "block"), is_call=False)
place.add(api.blockDim, partial(_counts, "thread"), is_call=False)
place.add(api.gridDim, partial(_counts, "block"), is_call=False)


def _first(ndim: Value, axes: list[Number]) -> Value:
    if (count := as_constant(ndim, "the number of dimensions")) not in (1, 2, 3):
        raise Refusal(f"a grid has 1, 2 or 3 dimensions, not {count}")
    return axes[0] if count == 1 else Tuple(tuple(axes[:count]))


def position(b: Builder) -> list[Number]:
    """The thread's coordinates in the grid that was launched."""
    triples = _indices("block", b, False), _counts("thread", b, False), _indices("thread", b, False)
    axes = zip(*(triple.parts for triple in triples), strict=True)
    return [binary(b, "+", binary(b, "*", block, size), thread) for block, size, thread in axes]


def grid_size(b: Builder) -> list[Number]:
    axes = zip(_counts("block", b, False).parts, _counts("thread", b, False).parts, strict=True)
    return [binary(b, "*", *axis) for axis in axes]


@place(api.grid)
def _grid(b: Builder, ndim: Value) -> Value:
    return _first(ndim, list(b.program.element) or position(b))


@place(api.gridsize)
def _gridsize(b: Builder, ndim: Value) -> Value:
    return _first(ndim, list(b.program.elements) or grid_size(b))


@place(api.laneid, is_call=False)
def _laneid(b: Builder) -> Number:
    (x, y, z), (width, height, _) = _indices("thread", b).parts, _counts("thread", b).parts
    within = partial(memory.inside, False)
    linear = within("+", x, within("*", width, within("+", y, within("*", height, z))))
    return as_number(binary(b, "%", linear, WARP))


barriers = Section(3, "Barriers and fences")


def _plain(name: str, b: Builder) -> None:
    b.effect(name, None)


barriers.add(api.syncthreads, partial(_plain, "barrier"))
for _fence in (api.threadfence, api.threadfence_block, api.threadfence_system):
    barriers.add(_fence, partial(_plain, _fence.__name__))


@barriers(api.syncthreads_count)
def _syncthreads_count(b: Builder, predicate: Value) -> Number:
    if b.program.target.dialect.has("barrier_count"):
        count = b.effect("barrier_count", I32, truth(predicate).expr)
    else:
        count = as_number(b.call(library.barrier_count, truth(predicate))).expr
    return Number(count, *INT, 0, b.program.launch.max_threads)


@barriers(api.syncthreads_or)
def _syncthreads_or(b: Builder, predicate: Value) -> Value:
    return numbers.to_integer(truth(_syncthreads_count(b, predicate)), INT)


@barriers(api.syncthreads_and)
def _syncthreads_and(b: Builder, predicate: Value) -> Value:
    dissent = _syncthreads_count(b, numbers.logical_not(truth(predicate)))
    return numbers.to_integer(compare(b, "==", dissent, ZERO), INT)


def _word(value: Value, what: str = "a mask") -> Expr:
    return cast(as_integer(value, what).expr, U32)


@barriers(api.syncwarp)
def _syncwarp(b: Builder, mask: Value = EVERY_LANE) -> None:
    b.effect("syncwarp", None, _word(mask))


@barriers(api.nanosleep)
def _nanosleep(b: Builder, nanoseconds: Value) -> None:
    if b.program.target.dialect.has("nanosleep"):
        b.effect("nanosleep", None, _word(nanoseconds, "the time"))


warps = Section(4, "Warps", "A warp is `lw.warpsize`, 32, consecutive threads of a block.")


def _shuffle(way: str, b: Builder, mask: Value, value: Value, lane: Value) -> Value:
    mask, value = b.reusable(mask), b.reusable(value)
    lane, name = b.reusable(binary(b, "%", as_integer(lane, "a lane"), WARP)), f"shuffle{way}"
    if not b.program.target.dialect.has(name):
        own, name = b.reusable(_laneid(b)), "shuffle"
        lane = b.reusable(binary(b, {"_up": "-", "_down": "+", "_xor": "^"}[way], own, lane))
        lane = b.reusable(b.select(arithmetic.below(b, as_number(lane), WARP), lane, own))

    def word(x: Value, is_second: bool = False) -> Number:
        operands = _word(mask), _word(x), cast(as_number(lane).expr, I32)
        return numbers.of_type(b.effect(name, U32, *operands, is_pure=is_second), UINT32)

    def move(x: Number, _: str) -> Value:
        # Other lanes may have come by other paths, so nothing is known of a value but its type.
        sent = _full_width(b, x)
        raw = b.reusable(bits_of(b, sent))
        result = word(raw)
        if sent.dtype.itemsize == 8:
            high = binary(b, "<<", word(binary(b, ">>", raw, WARP), is_second=True), WARP)
            result = binary(b, "|", high, result)
        received = numbers.of_type(access.reinterpret(result.expr, sent.type), sent.dtype)
        if x.is_bool:
            return numbers.truth(received)
        if x.is_float:
            wide = numbers.to_float(received, (np.dtype(f"f{x.type.size}"), False))
            return Number(wide.expr, *numbers.kind_of(x))
        return arithmetic.retyped(received, numbers.kind_of(x))

    if {type(leaf) for leaf in value.leaves()} != {Number}:
        raise Refusal(f"a shuffle moves numbers, not {value}")
    return value.map(move)


def _full_width(b: Builder, x: Number) -> Number:
    """The number in a type of 32 or 64 bits."""
    if x.is_float:
        type = b.program.target.dialect.actual(x.type)
        return numbers.to_float(x, (np.dtype(f"f{type.size}"), False))
    low, high = (x.low, x.high) if x.weak else numbers.machine_type(x.dtype).limits
    type = numbers.room_for(min(low, x.low), max(high, x.high)) or x.type
    return numbers.of_type(cast(x.expr, type), np.dtype(f"{type.kind}{type.size}"))


warps.add(api.shfl_sync, lambda b, mask, value, src_lane: _shuffle("", b, mask, value, src_lane))
warps.add(api.shfl_up_sync, lambda b, mask, value, delta: _shuffle("_up", b, mask, value, delta))
warps.add(
    api.shfl_down_sync, lambda b, mask, value, delta: _shuffle("_down", b, mask, value, delta)
)
warps.add(
    api.shfl_xor_sync, lambda b, mask, value, lane_mask: _shuffle("_xor", b, mask, value, lane_mask)
)


@warps(api.ballot_sync)
def _ballot(b: Builder, mask: Value, predicate: Value) -> Number:
    return numbers.of_type(b.effect("ballot", U32, _word(mask), truth(predicate).expr), UINT32)


@warps(api.any_sync)
def _any(b: Builder, mask: Value, predicate: Value) -> Number:
    return truth(_ballot(b, mask, predicate))


@warps(api.all_sync)
def _all(b: Builder, mask: Value, predicate: Value) -> Number:
    return numbers.logical_not(_any(b, mask, numbers.logical_not(truth(predicate))))


@warps(api.eq_sync)
def _eq(b: Builder, mask: Value, predicate: Value) -> Value:
    mask, predicate = b.frozen(mask), b.frozen(predicate)
    return arithmetic.some(_all(b, mask, predicate), numbers.logical_not(_any(b, mask, predicate)))


@warps(api.match_any_sync)
def _match_any(b: Builder, mask: Value, value: Value) -> Number:
    raw = bits_of(b, _full_width(b, as_number(value, "the value")))
    if b.program.target.dialect.has("match"):
        return numbers.of_type(b.effect("match", U32, _word(mask), raw.expr), UINT32)
    return numbers.to_real(b.call(library.matching_lanes, mask, raw), (UINT32, False))


@warps(api.match_all_sync)
def _match_all(b: Builder, mask: Value, value: Value) -> Value:
    mask = b.frozen(numbers.of_type(_word(mask), UINT32))
    lanes = _match_any(b, mask, value)
    same = b.frozen(compare(b, "==", lanes, _ballot(b, mask, constant(True))))
    return Tuple((b.select(same, lanes, ZERO), same))


@warps(api.activemask)
def _activemask(b: Builder) -> Value:
    if not b.program.target.dialect.has("activemask"):
        return _ballot(b, EVERY_LANE, constant(True))
    return numbers.of_type(b.effect("activemask", U32), UINT32)


@warps(api.lanemask_lt)
def _lanemask_lt(b: Builder) -> Value:
    below = binary(b, "-", binary(b, "<<", ONE, _laneid(b)), ONE)
    return numbers.to_integer(below, (UINT32, False))
