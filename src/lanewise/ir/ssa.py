"""Edits that keep a function in SSA form: splitting, repairing uses, tidying, shaping loops."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from lanewise.ir.flow import Flow, Loop, closure, reverse_postorder
from lanewise.ir.model import Block, Constant, Function, Instruction, Value, jump, known


def retarget(instruction: Instruction, old: Block, new: Block) -> None:
    instruction.targets = [new if target is old else target for target in instruction.targets]


def clone(function: Function) -> Function:
    blocks = {block: Block(block.name) for block in function.blocks}
    copies: dict[Value, Instruction] = {inst: inst.copy() for inst in function.instructions()}
    for old, block in blocks.items():
        block.phis, block.body = [copies[i] for i in old.phis], [copies[i] for i in old.body]
    for copy in copies.values():
        copy.operands = [copies.get(value, value) for value in copy.operands]
        copy.targets = [blocks[target] for target in copy.targets]
    return replace(function, blocks=list(blocks.values()))


def split_block(function: Function, block: Block, index: int) -> Block:
    """Move the body from `index` on into a new block that follows, and return that."""
    tail = Block(block.name, body=block.body[index:])
    block.body[index:] = [jump(tail)]
    for successor in tail.successors:
        for phi in successor.phis:
            retarget(phi, block, tail)
    function.blocks.append(tail)
    return tail


def merge_edges(function: Function, sources: list[Block], target: Block) -> Block:
    """Lead the edges from `sources` to `target` through one new block, and return that."""
    middle = Block(target.name, body=[jump(target)])
    for source in sources:
        retarget(source.terminator, target, middle)
    for phi in target.phis:
        values = [phi.incoming(source) for source in sources]
        if len(set(values)) > 1:
            middle.phis.append(Instruction("phi", phi.type, values, list(sources)))
            values = [middle.phis[-1]]
        _keep_edges(phi, lambda block: block not in sources)
        phi.operands.append(values[0])
        phi.targets.append(middle)
    function.blocks.append(middle)
    return middle


def _keep_edges(phi: Instruction, wanted: Callable[[Block], bool]) -> None:
    edges = {b: value for b, value in zip(phi.targets, phi.operands, strict=True) if wanted(b)}
    phi.targets, phi.operands = list(edges), list(edges.values())


class Repair:
    """Finds which of a variable's definitions reaches a block, adding phis where they meet."""

    def __init__(self, flow: Flow, definitions: dict[Block, Value]) -> None:
        self.flow, self.definitions = flow, definitions
        self.type = next(iter(definitions.values())).type
        self.entering: dict[Block, Value] = {}

    def leaving(self, block: Block) -> Value:
        return self.definitions.get(block) or self.at_start(block)

    def at_start(self, block: Block) -> Value:
        predecessors = self.flow.predecessors

        def open_predecessors(block: Block) -> Iterable[Block]:
            above = () if block in self.entering else predecessors[block]
            return (b for b in above if b not in self.definitions)

        fresh = [b for b in closure([block], open_predecessors) if b not in self.entering]
        phis = []
        for each in sorted(fresh, key=self.flow.rank.__getitem__):
            if len(predecessors[each]) > 1:
                phis.append(Instruction("phi", self.type, targets=list(predecessors[each])))
                each.phis.append(phis[-1])
                self.entering[each] = phis[-1]
            elif predecessors[each]:
                above = predecessors[each][0]
                self.entering[each] = self.definitions.get(above) or self.entering[above]
            else:
                self.entering[each] = Constant(self.type, 0)
        for phi in phis:
            phi.operands = [self.definitions.get(b) or self.entering[b] for b in phi.targets]
        return self.entering[block]


def tidy(function: Function, needed: Callable[[Instruction], bool]) -> None:
    """Drop unreachable blocks, needless phis, and what no `needed` instruction depends on."""
    for block in function.blocks:
        if (condition := block.condition) is not None:
            taken = 1 if block.successors[0] is block.successors[1] else known(condition)
            if taken is not None:
                block.body[-1] = jump(block.successors[1 - taken])
    function.blocks = reverse_postorder(function.blocks[0])
    reachable = set(function.blocks)
    for block in function.blocks:
        sources = {b for phi in block.phis[:1] for b in phi.targets if b in reachable}
        sources = {b for b in sources if block in b.successors}
        for phi in block.phis:
            _keep_edges(phi, sources.__contains__)
    remove_trivial_phis(function, set())
    live = closure(
        filter(needed, function.instructions()),
        lambda inst: (v for v in inst.operands if isinstance(v, Instruction)),
    )
    for block in function.blocks:
        block.phis = [phi for phi in block.phis if phi in live]
        block.body = [inst for inst in block.body if inst in live]


def remove_trivial_phis(function: Function, keep: set[Instruction]) -> None:
    """Replace each phi that can only take one value by that value."""
    same: dict[Instruction, Value] = {}

    def resolve(value: Value) -> Value:
        while isinstance(value, Instruction) and value in same:
            value = same[value]
        return value

    phis = [phi for block in function.blocks for phi in block.phis if phi not in keep]
    before = -1
    while len(same) > before:
        before = len(same)
        for phi in phis:
            if phi not in same and len(values := set(map(resolve, phi.operands)) - {phi}) == 1:
                same[phi] = values.pop()
    for block in function.blocks:
        block.phis = [phi for phi in block.phis if phi not in same]
    function.substitute(same)


def simplify_loops(function: Function) -> Flow:
    """Give each loop one block before it, one latch, and exits that only it leads to."""
    while True:
        flow = Flow(function)
        edited: set[Block] = set()
        for sources, target in [
            each for loop in flow.loops for each in _edges_to_merge(flow, loop)
        ]:
            if target not in edited:  # otherwise its predecessors have changed: look again
                edited.add(target)
                merge_edges(function, sources, target)
        if not edited:
            break
    function.blocks = list(flow.order)
    return flow


def _edges_to_merge(flow: Flow, loop: Loop) -> Iterator[tuple[list[Block], Block]]:
    entries = [b for b in flow.predecessors[loop.header] if b not in loop.blocks]
    if len(entries) > 1 or len(entries[0].successors) > 1:
        yield entries, loop.header
    if len(loop.latches) > 1:
        yield loop.latches, loop.header
    for target in sorted({s for _, s in loop.exits()}, key=flow.rank.__getitem__):
        inside = [b for b in flow.predecessors[target] if b in loop.blocks]
        if len(inside) < len(flow.predecessors[target]):
            yield inside, target


def close_loops(function: Function) -> Flow:
    """`simplify_loops`, and let values leave a loop only through phis at its exits (LCSSA).

    Lanes leave a loop at different times; those phis are where each lane's last value is kept.
    """
    flow = simplify_loops(function)
    for depth in range(max((loop.depth for loop in flow.loops), default=0), 0, -1):
        _close(function, flow, [loop for loop in flow.loops if loop.depth == depth])
    return Flow(function)


def _close(function: Function, flow: Flow, loops: list[Loop]) -> None:
    """None of `loops` contains another."""
    home = {inst: (block, loop) for loop in loops for block in loop.blocks for inst in block}
    repairs: dict[Instruction, Repair] = {}
    for block, user in [(b, inst) for b in function.blocks for inst in b]:
        for i, value in enumerate(user.operands):
            if not isinstance(value, Instruction) or value not in home:
                continue
            place = user.targets[i] if user.op == "phi" else block
            if place not in home[value][1].blocks:
                if value not in repairs:
                    repairs[value] = Repair(flow, _exit_phis(flow, value, *home[value]))
                user.operands[i] = repairs[value].leaving(place)
    if repairs:
        closing = {phi for repair in repairs.values() for phi in repair.definitions.values()}
        made = {v for repair in repairs.values() for v in repair.entering.values()} - closing
        keep = {phi for block in function.blocks for phi in block.phis if phi not in made}
        remove_trivial_phis(function, keep)


def _exit_phis(flow: Flow, value: Instruction, home: Block, loop: Loop) -> dict[Block, Value]:
    phis: dict[Block, Value] = {}
    for target in sorted({target for _, target in loop.exits()}, key=flow.rank.__getitem__):
        if flow.dominates(home, target):
            sources = list(flow.predecessors[target])
            phi = Instruction("phi", value.type, [value] * len(sources), sources, range=value.range)
            target.phis.append(phi)
            phis[target] = phi
    return phis
