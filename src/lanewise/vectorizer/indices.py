"""Undoes LLVM's rewrites of index arithmetic that hide how an index follows the thread id."""

from __future__ import annotations

from collections.abc import Iterable

from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, known
from lanewise.vectorizer import ops
from lanewise.vectorizer.ops import Linear


def restore_extensions(function: Function) -> None:
    """A 64-bit value cut to an `int` and extended again comes as shifts or a mask."""
    b, replaced = ops.Builder(function, function.blocks[0]), dict[Instruction, Value]()
    for block in function.blocks:
        for inst in [i for i in block.body if i.type == "i64" and i.op in ("ashr", "and")]:
            number = known(inst.operands[1]) or 0
            # The 32 bits above bit `low` are extended, then shifted by `up`.
            low, up = (
                (32, 32 - number)
                if inst.op == "ashr"
                else 2 * ((number & -number).bit_length() - 1,)
            )
            if not 0 <= up < 32 or (inst.op == "and" and number != 0xFFFFFFFF << up):
                continue
            terms, constant = ops.linear(inst.operands[0])
            if any(factor % (1 << low) for factor in (*terms.values(), constant)):
                continue
            with b.before(block, block.body.index(inst)):
                scaled = Linear(
                    {term: factor >> low for term, factor in terms.items()}, constant >> low
                )
                index = b.resize(b.total(scaled, "i64"), "i32")
                extended = b.resize(index, "i64", "sext" if inst.op == "ashr" else "zext")
                replaced[inst] = b.binary("shl", extended, up)
    function.substitute(replaced)


def sign_shared_indices(function: Function) -> None:
    """Read an `unsigned` index into shared memory as an `int`.

    A GPU's shared addresses have 32 bits, so it is the same there. Here it lets `threadIdx.x - 1`
    keep its shape in the row whose first lane is idle, and has wrapped.
    """
    b = ops.Builder(function, function.blocks[0])
    for block in function.blocks:
        for access in [inst for inst in block.body if inst.op in ops.ACCESSES]:
            terms, constant = ops.linear(access.operands[2])
            narrow = {term: e.operands[0] for term in terms if (e := defined_by(term, "zext"))}
            narrow = {term: value for term, value in narrow.items() if value.type == "i32"}
            shared = defined_by(access.operands[0], "shared")
            if narrow and shared and _only_adds(Linear(terms, constant)):
                with b.before(block, block.body.index(access)):
                    terms |= {b.add("sext", "i64", v): terms.pop(t) for t, v in narrow.items()}
                    access.operands[2] = b.total(Linear(terms, constant), "i64")


def _only_adds(offset: Linear) -> bool:
    """Whether nothing in `offset` can bring an index of 2**31 or more back into the array."""
    terms = offset.terms.items()
    return offset.constant > -1 << 30 and all(f > 0 and defined_by(t, "zext") for t, f in terms)


def rejoin_divisions(function: Function) -> None:
    """Turn `tile[i / n][i % n]` back into the plain index that it is."""
    b = ops.Builder(function, function.blocks[0])
    for block in function.blocks:
        for user in [inst for inst in block.body if inst.op in (*ops.ACCESSES, "sext", "zext")]:
            at = 2 if user.op in ops.ACCESSES else 0
            if defined_by(user.operands[at], "add", "mul", "shl"):
                b.block = Block("")
                user.operands[at] = _rejoined(b, user.operands[at])
                if b.block.body:
                    place = block.body.index(user)
                    block.body[place:place] = b.block.body
    ops.tidy(function)


def _rejoined(b: ops.Builder, index: Value) -> Value:
    terms, constant = ops.linear(index)
    extended = {e.operands[0]: e for term in terms if (e := defined_by(term, "zext", "sext"))}
    for rest, outer in extended.items():
        if found := _remainder_of(rest, extended):
            whole, quotient, divisor = found
            extension = "sext" if defined_by(quotient, "sdiv") else "zext"
            alike = extension == "zext" or outer.op == extended[quotient].op == extension
            if alike and terms[extended[quotient]] == divisor * terms[outer]:
                del terms[extended[quotient]]
                terms[b.add(extension, index.type, whole)] = terms.pop(outer)
                return b.total(Linear(terms, constant), index.type)
    return index


def _remainder_of(value: Value, others: Iterable[Value]) -> tuple[Value, Value, int] | None:
    """The dividend, quotient and constant divisor, if the quotient is among `others`."""
    for other in others:
        quotient = defined_by(other, "udiv", "sdiv")
        if quotient and (divisor := known(quotient.operands[1]) or 0) > 0:
            expected = ops.linear(quotient.operands[0])
            expected.terms[quotient] = -divisor
            direct = defined_by(value, quotient.op[0] + "rem")
            if ops.linear(value) == expected or (direct and direct.operands == quotient.operands):
                return quotient.operands[0], quotient, divisor
    return None
