"""Loads in which each lane walks a row of its own (see `batching.mark_walks`).

One wide load a lane, transposed, gives a tile whose rows are the vectors for the next trips. That
costs about as much as two gathers.
"""

from __future__ import annotations

from lanewise.ir.model import Instruction, defined_by
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.writer import Reg, Writer, constant

_TILES = 8  # kept for the next trip of an outer loop
_EMPTY = 1 << 40  # a position that no tile reaches


def _state(w: Writer, name: str, number: int) -> Reg:
    return w.variable("i64", (name, number))


def allow(lanes: Lanes, inst: Instruction) -> None:
    w, number = lanes.w, inst.numbers[0]
    w.store(w.resize(lanes.first(inst.operands[0]), "i64"), _state(w, "allowed", number))
    w.store(constant("i64", 0), _state(w, "kept", number))


def rewind(lanes: Lanes, inst: Instruction) -> None:
    for name, value in (
        ("position", _EMPTY),
        ("valid", 0),
        ("turn", 0),
        ("tile", 0),
        ("filled", 0),
    ):
        lanes.w.store(constant("i64", value), _state(lanes.w, name, inst.numbers[0]))


def advance(lanes: Lanes, inst: Instruction) -> None:
    position = _state(lanes.w, "position", inst.numbers[0])
    lanes.w.store(lanes.w.binary("add", lanes.w.load("i64", 0, position), 1), position)


def load_walking(access: Access) -> list[Reg]:
    lanes, w, (number, reused) = access.lanes, access.w, access.inst.numbers
    count, reach, word = lanes.count, lanes.unit.target.vector_bits // 8, max(access.step, 4)
    size = count * (reach + 8) + 64  # the data, the offsets that it came from, and its valid bytes
    tiles = w.variable(f"[{size * (_TILES if reused else 1)} x i8]", ("tiles", number))
    lanes.unit.stack_bytes += size * _TILES

    def get(name: str) -> Reg:
        return w.load("i64", 0, _state(w, name, number))

    def put(name: str, value: Reg) -> None:
        w.store(value, _state(w, name, number))

    running = w.bits(lanes.mask)
    stale = w.compare("uge", get("position"), reach // access.bytes)
    newcomers = w.compare("ne", w.binary("and", running, w.binary("xor", get("filled"), -1)), 0)
    with w.when(w.binary("or", stale, newcomers)):
        turn = get("turn")
        slot = w.intrinsic("umin", turn, turn, turn.constant(_TILES - 1 if reused else 0))
        offsets = lanes.vector(access.offset)
        leading = w.splat(w.extract(offsets, lanes.leader()), count)
        place = w.variable(f"<{count} x i64>", "walking offsets")
        w.store(w.select(lanes.mask, offsets, leading), place)
        slack = defined_by(access.start, "shared", "variable") is not None
        arguments = [
            w.offset(tiles, w.binary("mul", slot, size)),
            place,
            access.base(),
            lanes.first(access.size),
            constant("i64", 1 if slack else reach),
            w.compare("ult", slot, get("kept")) if reused else constant("i1", 0),
        ]
        call = f"call i64 {_refill(lanes, word, reach)}({', '.join(map(str, arguments))})"
        put("valid", w.binary("mul", w.new("i64", 0, call), get("allowed")))
        put("kept", w.intrinsic("umax", slot, get("kept"), w.binary("add", slot, 1)))
        put("tile", w.binary("mul", slot, size))
        put("turn", w.binary("add", turn, 1))
        put("position", turn.constant(0))
        put("filled", running)
    first = w.binary("mul", get("position"), access.bytes)

    def element(at: Reg) -> Reg:
        row = w.offset(
            w.offset(tiles, get("tile")), w.binary("mul", w.binary("and", at, -word), count)
        )
        if word == access.step:
            return w.load(access.element, count, row)
        shift = w.splat(w.resize(w.binary("mul", w.binary("and", at, 3), 8), "i32"), count)
        narrow = w.resize(w.binary("lshr", w.load("i32", count, row), shift), f"i{8 * access.step}")
        return w.convert("bitcast", narrow, access.element)

    return list(
        w.choose(
            w.compare("ule", w.binary("add", first, access.bytes), get("valid")),
            lambda: [
                element(w.binary("add", first, d)) for d in range(0, access.bytes, access.step)
            ],
            lambda: access.slowly([]),
        )
    )


def _refill(lanes: Lanes, word: int, reach: int) -> str:
    """A function that fills a tile, and returns how many of each lane's bytes are inside the array.

    It reads nothing unless every lane has `least` bytes left, nor if the tile is `kept` and
    current.
    """
    name, count, side = f"@refill{word}", lanes.count, reach // word
    if name in lanes.unit.helpers:
        return name
    w = Writer()
    tile, place, base = (Reg("ptr", 0, f"%{each}") for each in ("tile", "place", "base"))
    size, least, kept = Reg("i64", 0, "%size"), Reg("i64", 0, "%least"), Reg("i1", 0, "%kept")
    offsets, tag = w.load("i64", count, place), w.offset(tile, count * reach)
    valid = w.offset(tag, count * 8)
    with (
        w.when(kept),
        w.when(w.all(w.compare("eq", offsets, w.load("i64", count, tag))), returns=False),
    ):
        w.do(f"ret {w.load('i64', 0, valid)}")
    room = w.intrinsic("usub.sat", size, size, w.intrinsic("vector.reduce.umax", size, offsets))
    room = w.select(w.compare("uge", room, least), room, room.constant(0))
    w.store(offsets, tag)
    w.store(room, valid)
    with w.when(w.compare("ne", room, 0)), w.repeat(constant("i64", count // side)) as group:
        starts = w.offset(place, w.binary("mul", group, 8 * side))
        rows = [
            w.load(f"i{8 * word}", side, w.offset(base, w.load("i64", 0, w.offset(starts, 8 * i))))
            for i in range(side)
        ]
        half = side // 2
        for _ in range(side.bit_length() - 1):  # each round of interleaving rotates the index bits
            rows = [
                w.shuffle(
                    rows[i],
                    [k + j + side * odd for j in range(half) for odd in (0, 1)],
                    rows[i + half],
                )
                for i in range(half)
                for k in (0, half)
            ]
        for i, row in enumerate(rows):
            w.store(row, w.offset(w.offset(tile, w.binary("mul", group, reach)), i * count * word))
    w.do(f"ret {room}")
    parameters = ", ".join(map(str, (tile, place, base, size, least, kept)))
    lanes.unit.helpers[name] = w.text(f"define internal i64 {name}({parameters}) noinline #0")
    return name
