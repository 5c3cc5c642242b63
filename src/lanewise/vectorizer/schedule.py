"""Decides how one vector of threads walks a function whose branches may diverge.

Requires simplified loops. Blocks run in `Flow.order`. A uniform branch stays a jump. At a divergent
one, lanes are left *pending* at its targets, and the vector goes on to the earliest pending block,
so lanes meet again as early as they can (after Moll and Hack's partial linearization). A block
never runs with no lanes, and every block is still dominated by its `Flow.parent`.
"""

from __future__ import annotations

from collections.abc import Collection

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Block
from lanewise.vectorizer import ops

Pending = frozenset[Block]


def doomed_blocks(flow: Flow) -> set[Block]:
    """Blocks that can only end the launch. Just one lane runs them, so they cause no divergence."""
    doomed: set[Block] = set()
    for block in reversed(flow.blocks[1:]):
        ends = block.terminator.op in ("br", "unreachable") and doomed.issuperset(block.successors)
        if ends and not any(i.op in ops.BARRIERS or i.op in ops.COLLECTIVES for i in block.body):
            doomed.add(block)
    return doomed


class Schedule:
    def __init__(self, flow: Flow, divergent: Collection[Block], doomed: set[Block]) -> None:
        self.flow, self.divergent, self.doomed = flow, divergent, doomed
        self.order = flow.order if flow.reducible else flow.blocks
        self.index = {block: i for i, block in enumerate(self.order)}
        self.pending: dict[Block, Pending] = dict.fromkeys(self.order, frozenset())
        """Where other lanes may be waiting while a block runs."""
        self.gated: set[Block] = set()
        """Blocks that may be reached with no lanes, and are then skipped."""
        self.leader = dict.fromkeys(self.order, self.order[0])
        """A block that runs with the same lanes, and dominates this one."""
        self.certain: set[Block] = set()
        """Gated blocks that every lane of their leader comes to."""
        if divergent:
            self._propagate()
            self._find_leaders()

    def successors(self, block: Block) -> list[Block]:
        return [target for target in block.successors if target not in self.doomed]

    def earliest(self, blocks: Pending) -> Block | None:
        return min(blocks, key=self.index.__getitem__, default=None)

    def joins(self, block: Block) -> bool:
        """Whether lanes can come to `block` at different times, each with its own phi values."""
        return any(block in self.pending[source] for source in self.flow.predecessors[block])

    def _propagate(self) -> None:
        again = True
        while again:
            again = False
            for block in self.order:
                for waiting in self._outcomes(block):
                    target = self.earliest(waiting)
                    if target and not (rest := waiting - {target}) <= self.pending[target]:
                        self.pending[target] |= rest
                        self.gated |= rest
                        again |= self.index[target] <= self.index[block]

    def _outcomes(self, block: Block) -> list[Pending]:
        """Each set of blocks that may hold lanes once `block` has run or been skipped."""
        if block in self.doomed:
            return []
        waiting, targets = self.pending[block], self.successors(block)
        outcomes = [waiting] if block in self.gated or not block.successors else []
        if block not in self.divergent:
            self.gated.update(
                t for t in targets if waiting and self.earliest(waiting | {t}) is not t
            )
            return [*outcomes, *(waiting | {target} for target in targets)]
        forward = {target for target in targets if self.index[target] > self.index[block]}
        self.gated |= forward
        return [*outcomes, waiting | forward, waiting | set(targets)]

    def _find_leaders(self) -> None:
        together = set(self.flow.loops)  # loops that all lanes leave at once; assumed, then refuted
        while True:
            self._assign_leaders({loop.header for loop in self.flow.loops if loop not in together})
            apart = {loop for loop in together if not self._left_together(loop)}
            if not apart:
                return
            together -= apart

    def _whole(self, source: Block, above: Block) -> bool:
        """Whether an edge out of `source` takes all of the lanes of `above` or none."""
        return self.leader[source] is self.leader[above] and source not in self.divergent

    def _left_together(self, loop: Loop) -> bool:
        exits = (source for source, target in loop.exits() if target not in self.doomed)
        return all(self._whole(source, loop.header) for source in exits)

    def _assign_leaders(self, thinning: set[Block]) -> None:
        self.certain = set()
        open_edges: list[tuple[Block, int]] = []  # the source, and the target's index
        for at, block in enumerate(self.order):
            if block in self.doomed:
                self.leader[block] = block
                continue
            if at:
                above = self.flow.parent[block]
                open_edges = [(source, end) for source, end in open_edges if end > at]
                bypasses = [s for s, _ in open_edges if self.index[s] >= self.index[above]]
                same = block not in thinning and all(self._whole(s, above) for s in bypasses)
                self.leader[block] = self.leader[above] if same else block
                if same and not bypasses:
                    self.certain.add(block)
            open_edges += [(block, self.index[target]) for target in self.successors(block)]
            if block.terminator.op in ("ret", "suspend"):
                open_edges.append((block, len(self.order)))
