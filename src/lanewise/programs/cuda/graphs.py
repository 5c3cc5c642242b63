"""Building graphs node by node, and running them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lanewise.backends.interface import Extent
from lanewise.programs.cuda import copies, memory
from lanewise.programs.cuda.errors import CudaError, Fault, asynchronous, require
from lanewise.programs.cuda.kernels import launch_work
from lanewise.programs.cuda.properties import require_device
from lanewise.programs.cuda.streams import events, host_work, streams, submit
from lanewise.programs.cuda.work import Graph, Work, graphs, nodes, nothing
from lanewise.programs.declarations import C, CData, Function, ffi
from lanewise.programs.handles import Handles
from lanewise.programs.observer import Box


class Executable:
    """A graph as it was when it was instantiated."""

    def __init__(self, graph: Graph) -> None:
        self.steps = graph.in_order()
        self.preparations = list(graph.preparations)
        for handle, work in self.steps.items():
            if work.bodies:
                bodies = [Executable(body) for body in work.bodies]
                self.steps[handle] = Work(work.type, partial(work.run, *bodies))

    def run(self) -> None:
        for prepare in self.preparations:
            prepare()
        for work in self.steps.values():
            if not Fault.code:
                work.run()


executables: Handles[Executable] = Handles(CudaError)


def _kernel(p: CData) -> Work:
    require(p and not p.extra)
    return launch_work(p.func, p.gridDim, p.blockDim, p.kernelParams, p.sharedMemBytes)


def _fill(p: CData) -> Work:
    require(p and p.elementSize in (1, 2, 4))
    extent = Extent(p.width * p.elementSize, p.height)
    return copies.fill(Box(p.dst, p.pitch), extent, p.value, p.elementSize)


def _host(p: CData) -> Work:
    require(p)
    return host_work(p.fn, p.userData)


def _child(graph: int) -> Work:
    return Work(C.cudaGraphNodeTypeGraph, Executable(graphs[graph]).run)


def _record(event: int) -> Work:
    return Work(C.cudaGraphNodeTypeEventRecord, events[event].record)


def _wait(event: int) -> Work:
    require(event in events)
    return Work(C.cudaGraphNodeTypeWaitEvent, nothing)


def _empty() -> Work:
    return Work(C.cudaGraphNodeTypeEmpty, nothing)


def _allocate(p: CData) -> Work:
    require(p and p.bytesize)
    p.dptr, work = memory.allocation_work(p.bytesize, memory.graph_pool)
    return work


def _conditional(p: CData) -> Work:
    """Runs one of its graphs, or none, or one repeatedly."""
    require(p.handle in memory.live and p.size)
    kind, value, bodies = p.type, ffi.cast("unsigned *", p.handle), [Graph() for _ in range(p.size)]
    p.phGraph_out = bodies[0].shown = ffi.new("cudaGraph_t[]", [body.handle for body in bodies])

    def run(*ready: Executable) -> None:
        if kind == C.cudaGraphCondTypeWhile:
            while value[0] and not Fault.code:
                ready[0].run()
            return
        chosen = value[0] if kind == C.cudaGraphCondTypeSwitch else not value[0]
        if chosen < len(ready):
            ready[chosen].run()

    return Work(C.cudaGraphNodeTypeConditional, run, bodies=bodies)


def _any(p: CData) -> Work:
    makers: dict[int, Callable[[], Work]] = {
        C.cudaGraphNodeTypeKernel: lambda: _kernel(ffi.addressof(p.kernel)),
        C.cudaGraphNodeTypeMemcpy: lambda: copies.copy_3d(ffi.addressof(p.memcpy.copyParams)),
        C.cudaGraphNodeTypeMemset: lambda: _fill(ffi.addressof(p.memset)),
        C.cudaGraphNodeTypeHost: lambda: _host(ffi.addressof(p.host)),
        C.cudaGraphNodeTypeGraph: lambda: _child(p.graph.graph),
        C.cudaGraphNodeTypeEmpty: _empty,
        C.cudaGraphNodeTypeWaitEvent: lambda: _wait(p.eventWait.event),
        C.cudaGraphNodeTypeEventRecord: lambda: _record(p.eventRecord.event),
        C.cudaGraphNodeTypeMemAlloc: lambda: _allocate(ffi.addressof(p.alloc)),
        C.cudaGraphNodeTypeMemFree: lambda: memory.freeing_work(p.free.dptr),
        C.cudaGraphNodeTypeConditional: lambda: _conditional(p.conditional),
    }
    require(p and p.type in makers)
    return makers[p.type]()


def _adding(make: Callable[..., Work]) -> Function:
    def add(node: CData, graph: int, after: CData, count: int, *arguments: Any) -> None:
        node[0] = graphs[graph].add(make(*arguments), [after[i] for i in range(count)])

    return add


cudaGraphAddNode = _adding(_any)
cudaGraphAddEmptyNode = _adding(_empty)
cudaGraphAddKernelNode = _adding(_kernel)
cudaGraphAddMemcpyNode = _adding(copies.copy_3d)
cudaGraphAddMemcpyNode1D = _adding(copies.copy_1d)
cudaGraphAddMemsetNode = _adding(_fill)
cudaGraphAddHostNode = _adding(_host)
cudaGraphAddChildGraphNode = _adding(_child)
cudaGraphAddEventRecordNode = _adding(_record)
cudaGraphAddEventWaitNode = _adding(_wait)
cudaGraphAddMemAllocNode = _adding(_allocate)
cudaGraphAddMemFreeNode = _adding(memory.freeing_work)


def cudaGraphCreate(graph: CData, flags: int) -> None:
    require(flags == 0)
    graph[0] = Graph().handle


def cudaGraphClone(result: CData, handle: int) -> None:
    original, clone = graphs[handle], Graph()
    twins = {member: clone.add(nodes[member].work, ()) for member in original.members}
    for member, twin in twins.items():
        nodes[twin].after = {twins[earlier] for earlier in nodes[member].after}
    clone.preparations = list(original.preparations)
    result[0] = clone.handle


def cudaGraphDestroy(graph: int) -> None:
    for member in graphs.remove(graph).members:
        nodes.remove(member)


def cudaGraphAddDependencies(graph: int, earlier: CData, later: CData, count: int) -> None:
    for i in range(count):
        require(earlier[i] in graphs[graph].members and later[i] in graphs[graph].members)
        nodes[later[i]].after.add(earlier[i])


def cudaGraphConditionalHandleCreate(handle: CData, graph: int, initial: int, flags: int) -> None:
    handle[0] = memory.allocate(4, "internal")
    assign = copies.fill(Box(handle[0]), Extent(4), initial, 4).run
    assign()
    if flags & C.cudaGraphCondAssignDefault:
        graphs[graph].preparations.append(assign)


def _list(found: list[int], out: CData, count: CData) -> None:
    if out:
        out[0 : count[0]] = (found + [0] * count[0])[: count[0]]
    count[0] = min(count[0], len(found)) if out else len(found)


def cudaGraphGetNodes(graph: int, out: CData, count: CData) -> None:
    _list(graphs[graph].members, out, count)


def cudaGraphGetRootNodes(graph: int, out: CData, count: CData) -> None:
    _list([member for member in graphs[graph].members if not nodes[member].after], out, count)


def cudaGraphNodeGetType(node: int, result: CData) -> None:
    result[0] = nodes[node].work.type


def cudaGraphKernelNodeSetParams(node: int, parameters: CData) -> None:
    require(nodes[node].work.type == C.cudaGraphNodeTypeKernel)
    nodes[node].work = _kernel(parameters)


def cudaGraphInstantiate(executable: CData, graph: int, flags: int) -> None:
    executable[0] = executables.add(Executable(graphs[graph]))


cudaGraphInstantiateWithFlags = cudaGraphInstantiate


def cudaGraphExecKernelNodeSetParams(executable: int, node: int, parameters: CData) -> None:
    steps = executables[executable].steps
    require(node in steps and steps[node].type == C.cudaGraphNodeTypeKernel)
    steps[node] = _kernel(parameters)


def cudaGraphExecUpdate(handle: int, graph: int, info: CData) -> None:
    old, new = executables[handle], Executable(graphs[graph])
    same = [work.type for work in old.steps.values()] == [work.type for work in new.steps.values()]
    info[0] = (C.cudaGraphExecUpdateSuccess if same else C.cudaGraphExecUpdateErrorTopologyChanged,)
    require(same, "GraphExecUpdateFailure")
    old.steps = dict(zip(old.steps, new.steps.values(), strict=True))
    old.preparations = new.preparations


def cudaGraphExecDestroy(executable: int) -> None:
    executables.remove(executable)


def cudaGraphUpload(executable: int, stream: int) -> None:
    require(executable in executables and stream in streams)


@asynchronous
def cudaGraphLaunch(executable: int, stream: int) -> None:
    ready = executables[executable]
    polls = any(work.polls for work in ready.steps.values())
    submit(stream, Work(C.cudaGraphNodeTypeGraph, ready.run, polls))


def cudaDeviceGetGraphMemAttribute(device: int, attribute: int, value: int) -> None:
    require_device(device)
    highest = attribute in (C.cudaGraphMemAttrUsedMemHigh, C.cudaGraphMemAttrReservedMemHigh)
    ffi.cast("size_t *", value)[0] = (
        memory.graph_pool.most_used if highest else memory.graph_pool.used
    )


def cudaDeviceGraphMemTrim(device: int) -> None:
    require_device(device)
