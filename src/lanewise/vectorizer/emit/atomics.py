"""Atomic updates. Lanes take their turns in order.

One core runs a whole block, so shared memory needs no locked instructions. When all lanes update
one address, they do so on a private copy, and one compare-and-swap publishes the outcome.
"""

from __future__ import annotations

from lanewise.errors import CompileError
from lanewise.ir import types
from lanewise.ir.model import Instruction, defined_by
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.memory import Access
from lanewise.vectorizer.emit.writer import Reg, Writer, constant

_INTRINSICS = {"max": "smax", "min": "smin", "umax": "umax", "umin": "umin"}
_INTRINSICS |= {"fmax": "maxnum", "fmin": "minnum"}
_IDENTITIES = {"add": 0, "sub": 0, "or": 0, "xor": 0, "umax": 0, "and": -1, "umin": -1}


def atomic(lanes: Lanes, inst: Instruction, *, used: bool) -> None:
    access, w, kind = Access(lanes, inst), lanes.w, inst.name
    at = access.address()
    update = _plain if defined_by(access.start, "shared", "local") else _locked
    if lanes.alone:
        lanes.define(inst, [[update(w, kind, at, [lanes.first(v) for v in inst.operands[3:]])]])
        return
    values = [lanes.either(value) for value in inst.operands[3:]]
    results = [access.element] if used else []

    def in_turn(at: Reg, plain: bool) -> list[Reg]:
        def one(_: Reg, scalars: list[Reg]) -> list[Reg]:
            return [(_plain if plain else _locked)(w, kind, scalars[0], scalars[1:])][
                : len(results)
            ]

        return lanes.each_lane([at, *values], results, one, brief=plain)

    if at.lanes:
        found = in_turn(at, update is _plain)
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
    lanes.define(inst, [[result] for result in found])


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
    value = values[0]
    old = w.load(value.element, 0, at)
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
    w.store(new, at)
    return old
