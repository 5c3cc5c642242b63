"""Work, and the graphs that hold it for later."""

import graphlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from lanewise.programs.cuda.errors import CudaError
from lanewise.programs.handles import Handles


class Work(NamedTuple):
    """One operation whose arguments have been checked and copied."""

    type: int  # a cudaGraphNodeType
    run: Callable[..., object]
    polls: bool = False  # whether it may wait for the host
    pageable: bool = False  # whether it uses memory that the host may reuse once the call returns
    bodies: Sequence["Graph"] = ()  # of a conditional node; `run` takes them once instantiated


def nothing() -> None:
    """What an empty copy, or a node that only orders others, does."""


class Node:
    """Work in a graph, and the handles of the nodes that it follows."""

    def __init__(self, work: Work, after: Iterable[int]) -> None:
        self.work = work
        self.after = set(after)


nodes: Handles[Node] = Handles(CudaError)


class Graph:
    """Nodes, by their handles, and what to do before each run of them."""

    def __init__(self) -> None:
        self.members: list[int] = []
        self.preparations: list[Callable[[], object]] = []
        self.shown: object = None  # keeps alive a list of handles that the program was given
        self.handle = graphs.add(self)

    def add(self, work: Work, after: Iterable[int]) -> int:
        node = Node(work, after)
        nodes.check(*node.after)
        self.members.append(nodes.add(node))
        return self.members[-1]

    def in_order(self) -> dict[int, Work]:
        """The work as it is now, each after all that it depends on."""
        order = graphlib.TopologicalSorter({member: nodes[member].after for member in self.members})
        try:
            return {member: nodes[member].work for member in order.static_order()}
        except graphlib.CycleError:
            raise CudaError from None


graphs: Handles[Graph] = Handles(CudaError)
