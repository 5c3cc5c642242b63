"""Marks the local arrays whose address is never taken, so that lanes' elements can alternate.

An index that all lanes share then touches consecutive memory. Arrays that a pointer chooses among,
such as two rows that are swapped, become parts of one, and the choice becomes a displacement.
"""

from __future__ import annotations

from lanewise.errors import CompileError
from lanewise.ir import types
from lanewise.ir.flow import closure
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, integer, scalar_type
from lanewise.vectorizer import abi, ops

Uses = dict[Value, list[tuple[Instruction, int]]]


def interleave_locals(function: Function) -> None:
    arrays = [inst for inst in function.instructions() if inst.op == "local"]
    if (total := sum(array.numbers[0] for array in arrays)) > abi.LOCAL_LIMIT:
        where = next((inst.location for inst in function.instructions() if inst.location), None)
        place = f"{where.file}:{where.line}: " if where else ""
        raise CompileError(
            f"{place}a thread has {total} bytes of local arrays; the limit is {abi.LOCAL_LIMIT}"
        )
    uses: Uses = {}
    for inst in function.instructions() if arrays else ():
        for position, operand in enumerate(inst.operands):
            uses.setdefault(operand, []).append((inst, position))
    seen: set[Value] = set()
    for number, array in enumerate(arrays):
        array.numbers += (number,)  # copies of the instruction name the same array
        if array not in seen:
            first: Value = array
            family = list(closure([first], lambda value: _relatives(value, uses)))
            seen.update(family)
            _interleave(function, family, uses)


def _relatives(value: Value, uses: Uses) -> list[Value]:
    """What `value` chooses among, and the choices that it is a part of."""
    choice = defined_by(value, "phi", "select")
    if not (choice or defined_by(value, "local")):
        return []
    above = [user for user, _ in uses.get(value, ()) if user.op in ("phi", "select")]
    return [*above, *(choice.operands[choice.op == "select" :] if choice else ())]


def _interleave(function: Function, family: list[Value], uses: Uses) -> None:
    """`family` starts with a numbered array."""
    members = [inst for value in family if (inst := defined_by(value, "local", "phi", "select"))]
    uses_of_family = [
        (user, at) for each in members for user, at in uses.get(each, ()) if user not in family
    ]
    plain = all(user.op in ("load", "store") and at == 0 for user, at in uses_of_family)
    if len(members) < len(family) or not plain:
        return
    first, accesses = members[0], [user for user, _ in uses_of_family]
    first.align = min((min(ops.extent(user), user.align) for user in accesses), default=1)
    first.flags = frozenset({"interleaved"})
    homes = {inst: block for block in function.blocks for inst in block.body}
    if len(members) > 1:
        _join(function, members, accesses, homes)
    for access in accesses:
        if ops.extent(access) > first.align:
            _split(function, homes[access], access, first.align)


def _split(function: Function, block: Block, access: Instruction, unit: int) -> None:
    """Make an access, such as the copy of a whole struct, in pieces of the array's unit."""
    b, (start, size, offset, *stored) = ops.Builder(function, block), access.operands
    piece, count, at = f"i{8 * unit}", ops.extent(access) // unit, block.body.index(access)
    b.location = access.location
    with b.before(block, at):
        places = [(start, size, b.binary("add", offset, i * unit)) for i in range(count)]
        if stored:
            for place, value in zip(places, b.split(stored[0], piece, count), strict=True):
                b.add("store", "void", *place, value, flags=access.flags)
        else:
            pieces = [b.add("load", piece, *place, flags=access.flags) for place in places]
            access.op, access.operands = "bitcast", [b.join(pieces, scalar_type(access))]
    if stored:
        block.body.remove(access)


def _join(
    function: Function,
    members: list[Instruction],
    accesses: list[Instruction],
    homes: dict[Instruction, Block],
) -> None:
    first = members[0]
    displacements, end = dict[Instruction, Value](), 0
    for array in (member for member in members if member.op == "local"):
        displacements[array] = integer("i64", end)
        end += types.round_up(array.numbers[0], 16)
    for access in accesses:
        start, body = first.copy(), homes[access].body
        start.operands, start.numbers = [access.operands[0]], (end, first.numbers[1])
        access.operands[0] = start
        body.insert(body.index(access), start)
    function.substitute(displacements)
    for block in function.blocks:
        block.body = [inst for inst in block.body if inst not in displacements]
