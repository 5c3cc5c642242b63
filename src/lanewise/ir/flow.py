"""Control-flow analyses: dominators, loops, and an order of blocks that keeps both compact."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from lanewise.ir.model import Block, Function, Instruction

T = TypeVar("T")


class Irreducible(Exception):
    """A cycle can be entered at two blocks."""


@dataclass(eq=False)
class Loop:
    header: Block
    latches: list[Block]
    blocks: set[Block] = field(default_factory=set)
    parent: Loop | None = None
    depth: int = 1

    def exits(self) -> list[tuple[Block, Block]]:
        return [(b, s) for b in self.blocks for s in b.successors if s not in self.blocks]


def closure(seeds: Iterable[T], step: Callable[[T], Iterable[T]]) -> dict[T, None]:
    """Everything reachable from `seeds`, themselves included, as an ordered set."""
    seen = dict.fromkeys(seeds)
    work = list(seen)
    while work:
        for item in step(work.pop()):
            if item not in seen:
                seen[item] = None
                work.append(item)
    return seen


def reverse_postorder(entry: Block) -> list[Block]:
    # Visiting the last successor first puts a branch's arms in source order.
    order, seen, stack = [], {entry}, [(entry, reversed(entry.successors))]
    while stack:
        block = next((s for s in stack[-1][1] if s not in seen), None)
        if block is None:
            order.append(stack.pop()[0])
        else:
            seen.add(block)
            stack.append((block, reversed(block.successors)))
    return order[::-1]


class Flow:
    """The analyses of one function, valid until an edge changes."""

    def __init__(self, function: Function) -> None:
        self.blocks = reverse_postorder(function.blocks[0])
        self.rank = {block: i for i, block in enumerate(self.blocks)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in block.successors:
                self.predecessors[successor].append(block)

    @cached_property
    def idom(self) -> dict[Block, Block]:
        """Immediate dominators (Cooper, Harvey and Kennedy). The entry is its own."""
        idom, rank, changed = {self.blocks[0]: self.blocks[0]}, self.rank, True
        while changed:
            changed = False
            for block in self.blocks[1:]:
                best, *others = (p for p in self.predecessors[block] if p in idom)
                for other in others:
                    while best is not other:
                        if rank[best] > rank[other]:
                            best = idom[best]
                        else:
                            other = idom[other]
                changed |= idom.get(block) is not best
                idom[block] = best
        return idom

    def dominates(self, above: Block, block: Block) -> bool:
        while self.rank[block] > self.rank[above]:
            block = self.idom[block]
        return block is above

    @cached_property
    def retreating_edges(self) -> list[tuple[Block, Block]]:
        """Every cycle has one of these edges."""
        return [(b, s) for b in self.blocks for s in b.successors if self.rank[s] <= self.rank[b]]

    @cached_property
    def reducible(self) -> bool:
        return all(self.dominates(header, latch) for latch, header in self.retreating_edges)

    @cached_property
    def loops(self) -> list[Loop]:
        """Natural loops, each after those that contain it."""
        if not self.reducible:
            raise Irreducible
        latches: dict[Block, list[Block]] = {}
        for latch, header in self.retreating_edges:
            latches.setdefault(header, []).append(latch)
        loops = [
            Loop(header, latches[header]) for header in sorted(latches, key=self.rank.__getitem__)
        ]
        innermost: dict[Block, Loop] = {}
        for loop in loops:
            loop.blocks = self._body(loop)
            loop.parent = innermost.get(loop.header)
            loop.depth = loop.parent.depth + 1 if loop.parent else 1
            innermost.update(dict.fromkeys(loop.blocks, loop))
        return loops

    def _body(self, loop: Loop) -> set[Block]:
        return set(
            closure(loop.latches, lambda b: () if b is loop.header else self.predecessors[b])
        )

    @cached_property
    def loop_of(self) -> dict[Block, Loop]:
        """The innermost loop round each block that has one."""
        return {block: loop for loop in self.loops for block in loop.blocks}

    def preheader(self, loop: Loop) -> Block:
        return self.idom[loop.header]

    @cached_property
    def parent(self) -> dict[Block, Block]:
        """The dominator tree, except that what follows a loop hangs from the block before it."""
        parent = {}
        for block in self.blocks[1:]:
            above = self.idom[block]
            while (loop := self.loop_of.get(above)) and block not in loop.blocks:
                above = self.preheader(loop)
            parent[block] = above
        return parent

    @cached_property
    def order(self) -> list[Block]:
        """A topological order in which each loop, and each subtree of `parent`, is unbroken."""
        children: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in reversed(self.blocks[1:]):
            children[self.parent[block]].append(block)
        order, stack = [], [self.blocks[0]]
        while stack:
            order.append(stack.pop())
            stack += children[order[-1]]
        return order

    @cached_property
    def home(self) -> dict[Instruction, Block]:
        return {inst: block for block in self.blocks for inst in block}
