"""Atomic updates. Lanes take their turns in order.

One core runs a whole block, so shared memory needs no locked instructions. When all lanes update
one address, they do so on a private copy, and one compare-and-swap publishes the outcome.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from lanewise.errors import CompileError
from lanewise.ir import types
from lanewise.ir.model import Instruction, defined_by
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes, Unit
from lanewise.vectorizer.emit.scattered import checked_places, load_scattered
from lanewise.vectorizer.emit.writer import UNLIKELY, Reg, Writer, constant
from lanewise.vectorizer.patterns import Pattern

_LOG_SLOTS = 8192
_INTRINSICS = {"max": "smax", "min": "smin", "umax": "umax", "umin": "umin"}
_INTRINSICS |= {"fmax": "maxnum", "fmin": "minnum"}
_OFTEN_IDLE = ("min", "max", "umin", "umax", "and", "or", "cas")
_IDENTITIES = {"add": 0, "sub": 0, "or": 0, "xor": 0, "umax": 0, "and": -1, "umin": -1}


def atomic(lanes: Lanes, inst: Instruction, *, used: bool) -> None:
    access, w = Access(lanes, inst), lanes.w
    private = defined_by(access.start, "shared", "local") is not None
    update = partial(_update, access, used=used, private=private)
    if private or inst.name not in _OFTEN_IDLE:
        found = update()
    elif access.pattern is Pattern.SCALAR:
        found = _unless_idle(access, w.load(access.element, 0, access.address(), True), update)
    else:
        found = _unless_idle(access, load_scattered(access)[0], update)
    lanes.define(inst, [[result] for result in found[:used]])


def _unless_idle(access: Access, old: Reg, update: Callable[[], list[Reg]]) -> list[Reg]:
    """An update that would change nothing only reads, and so leaves the cache line shared."""
    lanes, w, inst, running = access.lanes, access.w, access.inst, access.lanes.mask
    values = [(lanes.first if lanes.alone else lanes.vector)(v) for v in inst.operands[3:]]
    old = old if old.lanes == values[0].lanes else w.splat(old, lanes.count)
    changes = w.compare("ne", _outcome(w, inst.name, old, values), old)
    changes = changes if lanes.alone else w.both(running, changes)

    def some() -> list[Reg]:
        lanes.mask = running if lanes.alone else changes
        found = [w.select(changes, result, old) for result in update()]
        lanes.mask = running
        return found or [old]

    return list(w.choose(w.any(changes), some, lambda: [old], hint=""))


def _update(access: Access, *, used: bool, private: bool) -> list[Reg]:
    lanes, w, inst, kind = access.lanes, access.w, access.inst, access.inst.name
    places = None if access.pattern is Pattern.SCALAR else checked_places(access)
    at = places.at(w, places.indices) if places else access.address()
    if "deferred" in inst.flags and not lanes.culprit:
        _defer(lanes, inst, at)
        return []
    update = _plain if private else _locked
    if lanes.alone:
        return [update(w, kind, at, [lanes.first(v) for v in inst.operands[3:]])]
    values = [lanes.either(value) for value in inst.operands[3:]]
    results = [access.element] if used else []

    def in_turn(place: Reg, *, plain: bool) -> list[Reg]:
        """`place` is one address, or the lanes' indices."""

        def one(_: Reg, scalars: list[Reg]) -> list[Reg]:
            at = places.at(w, scalars[0]) if places else scalars[0]
            return [(_plain if plain else _locked)(w, kind, at, scalars[1:])][:used]

        return lanes.each_lane([place, *values], results, one, brief=plain)

    if places:
        found = in_turn(places.indices, plain=private)
    elif not used and (total := _combined(lanes, inst)):
        update(w, kind, at, [total])
        found = []
    else:
        copy, integer = w.variable("i64", "atomic copy"), f"i{8 * access.step}"
        retry, done = w.label(), w.label()
        w.jump(retry)
        w.begin(retry)
        before = w.load(integer, 0, at, volatile=True)
        w.store(before, copy)
        found = in_turn(copy, plain=True)
        seen = update(w, "cas", at, [before, w.load(integer, 0, copy)])
        w.branch(w.compare("eq", seen, before), done, retry)
        w.begin(done)
    return found


def _defer(lanes: Lanes, inst: Instruction, at: Reg) -> None:
    """Add each lane's update to the worker's log (see `batching.defer_atomics`)."""
    w, number, size = lanes.w, inst.numbers[0], types.size(inst.type)
    if number not in lanes.unit.logs:
        lanes.unit.logs[number] = inst
        lanes.unit.stack_bytes += 16 * _LOG_SLOTS
        w.prologue.append(f"store i64 0, {_log(w, number)[2]}")
    addresses, values, length = _log(w, number)

    def append(_: Reg, entry: list[Reg]) -> list[Reg]:
        end = w.load("i64", 0, length)
        w.store(entry[0], w.offset(addresses, w.binary("mul", end, 8)))
        w.store(entry[1], w.offset(values, w.binary("mul", end, size)))
        w.store(w.binary("add", end, max(entry[0].lanes, 1)), length)
        return []

    if lanes.alone:
        append(at, [at, lanes.first(inst.operands[3])])
    elif not at.lanes and (total := _combined(lanes, inst)):
        append(at, [at, total])
    else:
        entry = [at if at.lanes else w.splat(at, lanes.count), lanes.vector(inst.operands[3])]
        w.choose(
            w.all(lanes.mask),
            lambda: append(at, entry),
            lambda: lanes.each_lane(entry, [], append),
            "",
        )
    room = w.binary(
        "mul", w.load("i64", 0, w.variable("i64", ("allowed", number))), _LOG_SLOTS - 65
    )
    with w.when(w.compare("ugt", w.load("i64", 0, length), room), UNLIKELY):
        apply_log(w, lanes.unit, number)


def _log(w: Writer, number: int) -> tuple[Reg, Reg, Reg]:
    array = f"[{_LOG_SLOTS} x i64]"
    addresses, values = (w.variable(array, (name, number)) for name in ("addresses", "values"))
    return addresses, values, w.variable("i64", ("log length", number))


def apply_log(w: Writer, unit: Unit, number: int) -> None:
    """Carry out the logged updates in order: under one lock, unless others may use the array."""
    name, inst, (addresses, values, length) = f"@apply{number}", unit.logs[number], _log(w, number)
    with w.when(w.compare("ne", count := w.load("i64", 0, length), 0)):
        allowed = w.load("i64", 0, w.variable("i64", ("allowed", number)))
        w.do(f"call void {name}({addresses}, {values}, {count}, {allowed})")
        w.store(count.constant(0), length)
    f = Writer()
    parameters = [Reg(kind, 0, f"%p{i}") for i, kind in enumerate(("ptr", "ptr", "i64", "i64"))]

    def run(update: Callable[[Writer, str, Reg, list[Reg]], Reg]) -> list[Reg]:
        with f.repeat(parameters[2]) as i:
            at = f.load("ptr", 0, f.offset(parameters[0], f.binary("mul", i, 8)))
            place = f.offset(parameters[1], f.binary("mul", i, types.size(inst.type)))
            update(f, inst.name, at, [f.load(str(inst.type), 0, place)])
        if update is _plain:
            f.do("call void @lw_unlock()")
        return []

    locked = f.new("i32", 0, f"call i32 @lw_lock({parameters[3]})")
    f.choose(f.compare("ne", locked, 0), lambda: run(_plain), lambda: run(_locked))
    f.do("ret void")
    unit.helpers[name] = f.text(
        f"define internal void {name}({', '.join(map(str, parameters))}) noinline #0"
    )


def _combined(lanes: Lanes, inst: Instruction) -> Reg | None:
    """One operand that does the work of all lanes', if their order cannot matter."""
    w, kind, top = lanes.w, inst.name, 1 << types.bits(inst.type) - 1
    identity = (_IDENTITIES | {"max": -top, "min": top - 1}).get(kind)
    if identity is None:
        return None
    values = lanes.vector(inst.operands[3])
    name = "add" if kind == "sub" else _INTRINSICS.get(kind, kind)
    running = w.select(lanes.mask, values, values.constant(identity))
    return w.intrinsic(f"vector.reduce.{name}", constant(values.element, 0), running)


def _locked(w: Writer, kind: str, at: Reg, values: list[Reg]) -> Reg:
    element = values[0].element
    if kind != "cas":
        return w.new(element, 0, f"atomicrmw {kind} {at}, {values[0]} monotonic")
    pair = w.new("", 0, f"cmpxchg {at}, {values[0]}, {values[1]} monotonic monotonic")
    return w.new(element, 0, f"extractvalue {{{element}, i1}} {pair.name}, 0")


def _plain(w: Writer, kind: str, at: Reg, values: list[Reg]) -> Reg:
    old = w.load(values[0].element, 0, at)
    w.store(_outcome(w, kind, old, values), at)
    return old


def _outcome(w: Writer, kind: str, old: Reg, values: list[Reg]) -> Reg:
    value = values[0]
    if kind in ("add", "sub", "and", "or", "xor", "fadd", "fsub"):
        new = w.binary(kind, old, value)
    elif kind in _INTRINSICS:
        new = w.intrinsic(_INTRINSICS[kind], old, old, value)
    elif kind == "xchg":
        new = value
    elif kind == "nand":
        new = w.binary("xor", w.binary("and", old, value), -1)
    elif kind == "cas":
        new = w.select(w.compare("eq", old, value), values[1], old)
    elif kind == "uinc_wrap":
        new = w.select(w.compare("uge", old, value), old.constant(0), w.binary("add", old, 1))
    elif kind == "udec_wrap":
        new = w.intrinsic("umin", old, w.binary("add", old, -1), value)
    else:
        raise CompileError(f"the cpu device does not support the atomic operation {kind}")
    return new
