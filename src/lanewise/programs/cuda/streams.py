"""Streams, events and host callbacks, and the capture of streams into graphs."""

from functools import partial
from typing import Any

from lanewise.programs import clock, console
from lanewise.programs.cuda import backlog
from lanewise.programs.cuda.errors import CudaError, asynchronous, require
from lanewise.programs.cuda.work import Graph, Work, graphs, nothing
from lanewise.programs.declarations import C, CData, clear, copy_of, ffi, give
from lanewise.programs.handles import Handles

_PRIORITIES = (0, -5)  # the least and the greatest


class Stream:
    """Work runs at once, unless the stream is being captured into a graph or has a backlog."""

    def __init__(self, flags: int = 0, priority: int = 0, default: bool = False) -> None:
        self.backlog = backlog.Backlog(default, blocking=not flags & C.cudaStreamNonBlocking)
        self.flags = flags
        self.priority = priority
        self.attributes: dict[int, CData] = {}
        self.graph: Graph | None = None
        self.began_capture = False
        self.after: list[int] = []  # the nodes that the next captured work will follow
        self.shown: CData = None  # keeps alive the copy of them that the program last got


class Event:
    def __init__(self, flags: int) -> None:
        self.timed = not flags & C.cudaEventDisableTiming
        self.time: int | None = None
        self.pending: list[Any] = []  # its recording, while that is in a backlog
        self.graph: Graph | None = None
        self.after: list[int] = []

    def record(self) -> None:
        self.time, self.graph = clock.now(), None


streams: Handles[Stream] = Handles(partial(CudaError, "InvalidResourceHandle"))
events: Handles[Event] = Handles(partial(CudaError, "InvalidResourceHandle"))


def reset() -> None:
    events.clear()
    streams.clear()
    streams[0] = streams[1] = Stream(default=True)  # the default, and cudaStreamLegacy
    streams[2] = Stream()  # cudaStreamPerThread


reset()


def submit(handle: int, work: Work) -> None:
    stream = streams[handle]
    if stream.graph is not None:
        stream.after = [stream.graph.add(work, stream.after)]
    elif work.polls or (backlog.latest and stream.backlog.ahead()):
        queued = stream.backlog.add(work.run)
        if work.pageable:
            queued.result()
    else:
        work.run()


def host_work(function: CData, *arguments: int) -> Work:
    require(function)

    def run() -> None:
        console.release()
        function(*arguments)

    return Work(C.cudaGraphNodeTypeHost, run)


def cudaStreamCreateWithPriority(stream: CData, flags: int = 0, priority: int = 0) -> None:
    require(flags <= C.cudaStreamNonBlocking)
    stream[0] = streams.add(Stream(flags, max(_PRIORITIES[1], min(priority, _PRIORITIES[0]))))


cudaStreamCreate = cudaStreamCreateWithFlags = cudaStreamCreateWithPriority


def cudaStreamDestroy(stream: int) -> None:
    require(stream > 2, "InvalidResourceHandle")
    streams.remove(stream)


def cudaStreamGetFlags(stream: int, flags: CData) -> None:
    flags[0] = streams[stream].flags


def cudaStreamGetPriority(stream: int, priority: CData) -> None:
    priority[0] = streams[stream].priority


def cudaStreamGetId(stream: int, number: CData) -> None:
    streams.check(stream)
    number[0] = stream or 1


def cudaDeviceGetStreamPriorityRange(least: CData, greatest: CData) -> None:
    give(least, _PRIORITIES[0])
    give(greatest, _PRIORITIES[1])


def cudaStreamSetAttribute(stream: int, attribute: int, value: CData) -> None:
    streams[stream].attributes[attribute] = copy_of(value)


def cudaStreamGetAttribute(stream: int, attribute: int, value: CData) -> None:
    require(value)
    clear(value)
    if known := streams[stream].attributes.get(attribute):
        value[0] = known[0]


def cudaStreamSynchronize(stream: int) -> None:
    require(streams[stream].graph is None, "StreamCaptureUnsupported")
    backlog.wait(streams[stream].backlog.ahead() if backlog.latest else ())


def cudaStreamQuery(stream: int) -> int | None:
    require(streams[stream].graph is None, "StreamCaptureUnsupported")
    return backlog.poll(streams[stream].backlog.ahead())


@asynchronous
def cudaStreamWaitEvent(handle: int, event_handle: int, flags: int) -> None:
    stream, event = streams[handle], events[event_handle]
    if event.graph is not None and any(other.graph is event.graph for other in streams.values()):
        require(stream.graph in (None, event.graph), "StreamCaptureMerge")
        stream.graph = event.graph
        stream.after = list({*stream.after, *event.after})
    elif not all(recording.done() for recording in event.pending):
        stream.backlog.add(nothing, event.pending)


def cudaStreamAddCallback(stream: int, callback: CData, data: int, flags: int) -> None:
    require(flags == 0)
    require(streams[stream].graph is None, "StreamCaptureUnsupported")
    submit(stream, host_work(callback, stream, C.cudaSuccess, data))


@asynchronous
def cudaLaunchHostFunc(stream: int, function: CData, data: int) -> None:
    submit(stream, host_work(function, data))


def cudaEventCreateWithFlags(event: CData, flags: int = 0) -> None:
    require(flags < 2 * C.cudaEventInterprocess)
    event[0] = events.add(Event(flags))


cudaEventCreate = cudaEventCreateWithFlags


def cudaEventDestroy(event: int) -> None:
    events.remove(event)


@asynchronous
def cudaEventRecordWithFlags(handle: int, stream_handle: int, flags: int = 0) -> None:
    event, stream = events[handle], streams[stream_handle]
    if stream.graph is not None:
        event.graph, event.after = stream.graph, stream.after
    elif backlog.latest and stream.backlog.ahead():
        event.pending = [stream.backlog.add(event.record)]
    else:
        event.pending = []
        event.record()


cudaEventRecord = cudaEventRecordWithFlags


def cudaEventSynchronize(event: int) -> None:
    backlog.wait(events[event].pending)


def cudaEventQuery(event: int) -> int | None:
    return backlog.poll(events[event].pending)


def cudaEventElapsedTime(milliseconds: CData, first: int, last: int) -> None:
    start, end = events[first], events[last]
    require(all(recording.done() for recording in start.pending + end.pending), "NotReady")
    if start.time is None or end.time is None or not (start.timed and end.timed):
        raise CudaError("InvalidResourceHandle")
    milliseconds[0] = (end.time - start.time) / 1e6


def cudaStreamBeginCapture(stream: int, mode: int) -> None:
    cudaStreamBeginCaptureToGraph(stream, Graph().handle, ffi.NULL, 0, 0, mode)


def cudaStreamBeginCaptureToGraph(
    handle: int, graph: int, after: CData, edges: int, count: int, mode: int
) -> None:
    stream = streams[handle]
    require(handle > 1, "StreamCaptureUnsupported")
    require(stream.graph is None, "IllegalState")
    stream.graph, stream.began_capture = graphs[graph], True
    stream.after = [after[i] for i in range(count)]


def cudaStreamEndCapture(handle: int, result: CData) -> None:
    graph = streams[handle].graph
    if graph is None:
        raise CudaError("IllegalState")
    require(streams[handle].began_capture, "StreamCaptureUnmatched")
    for stream in streams.values():
        if stream.graph is graph:
            stream.graph, stream.began_capture, stream.after = None, False, []
    give(result, graph.handle)


def cudaStreamIsCapturing(stream: int, status: CData) -> None:
    status[0] = C.cudaStreamCaptureStatusActive if streams[stream].graph else 0


def cudaStreamGetCaptureInfo(
    handle: int, status: CData, number: CData, graph: CData, after: CData, count: CData
) -> None:
    cudaStreamIsCapturing(handle, status)
    stream = streams[handle]
    if stream.graph:
        stream.shown = ffi.new("cudaGraphNode_t[]", stream.after)
        give(number, stream.graph.handle)
        give(graph, stream.graph.handle)
        give(after, stream.shown)
        give(count, len(stream.after))


def cudaStreamUpdateCaptureDependencies(handle: int, after: CData, count: int, flags: int) -> None:
    stream = streams[handle]
    require(stream.graph, "IllegalState")
    kept = stream.after if flags == C.cudaStreamAddCaptureDependencies else []
    stream.after = [*kept, *(after[i] for i in range(count))]
