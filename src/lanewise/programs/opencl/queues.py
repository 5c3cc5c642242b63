"""Queues and events.

A command runs when it is enqueued, unless a user event holds it back. Then it runs, with all
that waited behind it, in the call that completes that event.
"""

import threading
from collections.abc import Callable
from typing import Any

from lanewise.errors import KernelFault
from lanewise.programs import clock, console, observer
from lanewise.programs.declarations import C, CData, ffi
from lanewise.programs.opencl.errors import ClError, require
from lanewise.programs.opencl.objects import Object, answer, uint, words, zero_terminated
from lanewise.programs.opencl.platform import DEVICE, Context, require_device

Events = tuple[int, CData, CData]  # how a command's parameters end: the wait list, and its event

_changed = threading.Condition()
_held: list["Command"] = []


class Queue(Object, invalid="COMMAND_QUEUE"):
    def __init__(self, context: Context, properties: int) -> None:
        super().__init__(context)
        self.context = context
        self.properties = properties
        self.in_order = not properties & C.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.held: list[Command] = []
        self.faulted = False

    def check(self) -> None:
        """Reports a kernel's fault as NVIDIA's driver does."""
        console.release()
        require(not self.faulted, "OUT_OF_RESOURCES")


class Command:
    """Work and its status. A user event is a command with no queue."""

    def __init__(self, context: Context, queue: Queue | None, kind: str) -> None:
        self.context, self.queue, self.kind = context, queue, kind
        self.status: int = C.CL_QUEUED if queue else C.CL_SUBMITTED
        self.queued = self.started = self.ended = clock.now()
        self.work: Callable[[], object] | None = None
        self.waits: list[Command] = []  # from its wait list
        self.follows: list[Command] = []  # by the order of its queue
        self.callbacks: list[Callable[[int], None]] = []

    def is_ready(self) -> bool:
        return all(earlier.status <= 0 for earlier in (*self.waits, *self.follows))

    def run(self) -> None:
        status = C.CL_COMPLETE
        self.started = clock.now()
        if any(earlier.status < 0 for earlier in self.waits):
            status = C.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        elif self.work:
            try:
                self.work()
            except KernelFault as fault:
                assert self.queue
                observer.current.faulted(fault)
                self.queue.faulted, status = True, C.CL_OUT_OF_RESOURCES
        self.ended = clock.now()
        self.finish(status)

    def finish(self, status: int) -> None:
        self.status, self.work, self.waits, self.follows = status, None, [], []
        while self.callbacks:
            self.callbacks.pop()(status)

    def wait(self) -> None:
        if self.status > 0:
            with _changed:
                _changed.wait_for(lambda: self.status <= 0)


class Event(Object, invalid="EVENT"):
    def __init__(self, command: Command) -> None:
        super().__init__()
        self.command = command


def enqueue(
    queue: Queue, kind: str, work: Callable[[], object] | None, events: Events, blocking: int = 0
) -> None:
    """Submits a command of the type `CL_COMMAND_<kind>`."""
    count, wait_list, event = events
    command = Command(queue.context, queue, kind)
    command.work = work
    if count or wait_list:
        known = count and wait_list and all(wait_list[i] in Event.live for i in range(count))
        require(known, "INVALID_EVENT_WAIT_LIST")
        command.waits = [Event.get(wait_list[i]).command for i in range(count)]
        require(all(c.context is queue.context for c in command.waits), "INVALID_CONTEXT")
    if event:
        event[0] = Event(command).handle
    if not (queue.held or command.waits) or not _hold(queue, command):
        command.run()
    if blocking:
        command.wait()
        queue.check()
        require(command.status == C.CL_COMPLETE, "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST")


def _hold(queue: Queue, command: Command) -> bool:
    with _changed:
        if queue.in_order:
            command.follows = queue.held[-1:]
        elif command.kind in ("MARKER", "BARRIER") and not command.waits:
            command.follows = list(queue.held)
        else:
            command.follows = [held for held in queue.held if held.kind == "BARRIER"]
        if command.is_ready():
            return False
        queue.held.append(command)
        _held.append(command)
        return True


def clSetUserEventStatus(event: int, status: int) -> None:
    command = Event.get(event).command
    require(command.queue is None, "INVALID_EVENT")
    require(status <= C.CL_COMPLETE)
    require(command.status > 0, "INVALID_OPERATION")
    with _changed:
        command.finish(status)
        while ready := next((held for held in _held if held.is_ready()), None):
            assert ready.queue
            _held.remove(ready)
            ready.run()
            ready.queue.held.remove(ready)
        _changed.notify_all()


def clCreateCommandQueue(context: int, device: int, properties: int) -> int:
    found = Context.get(context)
    require_device(device)
    require(properties < 2 * C.CL_QUEUE_PROFILING_ENABLE)
    return Queue(found, properties).handle


def clCreateCommandQueueWithProperties(context: int, device: int, properties: CData) -> int:
    given = dict(zero_terminated(properties))
    require(given.keys() <= {C.CL_QUEUE_PROPERTIES})
    return clCreateCommandQueue(context, device, given.get(C.CL_QUEUE_PROPERTIES, 0))


clRetainCommandQueue, clReleaseCommandQueue = Queue.retain, Queue.release


def clGetCommandQueueInfo(handle: int, name: int, *out: Any) -> None:
    queue = Queue.get(handle)
    known = {
        "CONTEXT": words(queue.context.handle),
        "DEVICE": words(DEVICE),
        "REFERENCE_COUNT": uint(queue.references),
        "PROPERTIES": words(queue.properties),
    }
    answer("QUEUE_", known, name, *out)


def clFlush(queue: int) -> None:
    Queue.get(queue)


def clFinish(handle: int) -> None:
    queue = Queue.get(handle)
    for command in list(queue.held):
        command.wait()
    queue.check()


def clWaitForEvents(count: int, events: CData) -> None:
    require(count and events)
    commands = [Event.get(events[i]).command for i in range(count)]
    require(len({command.context for command in commands}) == 1, "INVALID_CONTEXT")
    for command in commands:
        command.wait()
    console.release()
    require(not any(c.status for c in commands), "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST")


def clGetEventInfo(handle: int, name: int, *out: Any) -> None:
    event = Event.get(handle)
    command = event.command
    known = {
        "COMMAND_QUEUE": words(command.queue.handle if command.queue else 0),
        "CONTEXT": words(command.context.handle),
        "COMMAND_TYPE": uint(getattr(C, f"CL_COMMAND_{command.kind}")),
        "COMMAND_EXECUTION_STATUS": uint(command.status),
        "REFERENCE_COUNT": uint(event.references),
    }
    answer("EVENT_", known, name, *out)


def clGetEventProfilingInfo(event: int, name: int, *out: Any) -> None:
    command = Event.get(event).command
    timed = command.queue and command.queue.properties & C.CL_QUEUE_PROFILING_ENABLE
    require(timed and command.status == C.CL_COMPLETE, "PROFILING_INFO_NOT_AVAILABLE")
    times = command.queued, command.started, command.started, command.ended
    known = dict(zip(("QUEUED", "SUBMIT", "START", "END"), map(words, times), strict=True))
    answer("PROFILING_COMMAND_", known, name, *out)


def clCreateUserEvent(context: int) -> int:
    return Event(Command(Context.get(context), None, "USER")).handle


def clSetEventCallback(event: int, when: int, notify: CData, data: int) -> None:
    command = Event.get(event).command
    require(notify and when in (C.CL_SUBMITTED, C.CL_RUNNING, C.CL_COMPLETE))

    def call(status: int) -> None:
        try:
            notify(event, status if status < 0 else when, data)
        finally:
            Event.release(event)

    Event.retain(event)
    with _changed:
        if command.status > when:
            command.callbacks.append(call)
            return
    call(command.status)


clRetainEvent, clReleaseEvent = Event.retain, Event.release


def clEnqueueMarkerWithWaitList(queue: int, *events: Any) -> None:
    enqueue(Queue.get(queue), "MARKER", None, events)


def clEnqueueBarrierWithWaitList(queue: int, *events: Any) -> None:
    enqueue(Queue.get(queue), "BARRIER", None, events)


def clEnqueueMarker(queue: int, event: CData) -> None:
    require(event)
    clEnqueueMarkerWithWaitList(queue, 0, ffi.NULL, event)


def clEnqueueBarrier(queue: int) -> None:
    clEnqueueBarrierWithWaitList(queue, 0, ffi.NULL, ffi.NULL)


def clEnqueueWaitForEvents(queue: int, count: int, events: CData) -> None:
    if not (count and events):
        raise ClError
    clEnqueueBarrierWithWaitList(queue, count, events, ffi.NULL)
