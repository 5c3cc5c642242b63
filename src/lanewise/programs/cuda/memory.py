"""Allocation: linear, pitched, pinned, managed and stream-ordered."""

from functools import partial

from lanewise.backends.cpu import allocations
from lanewise.programs import memory, observer
from lanewise.programs.cuda import backlog
from lanewise.programs.cuda.errors import CudaError, asynchronous, require
from lanewise.programs.cuda.properties import PITCH_ALIGNMENT, require_device
from lanewise.programs.cuda.streams import streams, submit
from lanewise.programs.cuda.work import Work
from lanewise.programs.declarations import C, CData, ffi
from lanewise.programs.handles import Handles
from lanewise.programs.observer import Allocation, Kind

live: dict[int, Allocation] = {}  # by address
_host_flags: dict[int, int] = {}


class Pool:
    """Counts what is taken from it. The device's own pool does the recycling."""

    def __init__(self) -> None:
        self.attributes: dict[int, int] = dict.fromkeys(range(1, 4), 1)
        self.sizes: dict[int, int] = {}  # by address
        self.used = self.most_used = 0

    def take(self, allocation: Allocation) -> None:
        observer.current.allocated(allocation)  # again, for each run of a graph
        live[allocation.address] = allocation
        self.used += allocation.nbytes - self.sizes.get(allocation.address, 0)
        self.most_used = max(self.most_used, self.used)
        self.sizes[allocation.address] = allocation.nbytes
        _pool_of[allocation.address] = self


pools: Handles[Pool] = Handles(CudaError)
graph_pool = Pool()
_pool_of: dict[int, Pool] = {}
_default_pool = pools.add(Pool())
_current_pool = [_default_pool]


def reset() -> None:
    for address, allocation in list(live.items()):
        release(address, allocation.kind)


def allocate(nbytes: int, kind: Kind, width: int = 0, pitch: int = 0) -> int:
    if not nbytes:
        return 0
    allocation = memory.allocate(nbytes, kind, width, pitch)
    live[allocation.address] = allocation
    return allocation.address


def release(address: int, *kinds: Kind) -> None:
    if not address:
        return
    if address not in live or live[address].kind not in kinds:
        observer.current.bad_free(address)
        raise CudaError
    observer.current.freed(live.pop(address))
    if pool := _pool_of.pop(address, None):
        pool.used -= pool.sizes.pop(address)
    _host_flags.pop(address, None)


def pitch_for(width: int) -> int:
    return -(-width // PITCH_ALIGNMENT) * PITCH_ALIGNMENT


def cudaMalloc(pointer: CData, size: int) -> None:
    pointer[0] = 0
    pointer[0] = allocate(size, "device")


def cudaMallocPitch(pointer: CData, pitch: CData, width: int, height: int) -> None:
    require(pointer and pitch)
    pointer[0] = allocate(pitch_for(width) * height, "device", width, pitch_for(width))
    pitch[0] = pitch_for(width)


def cudaMalloc3D(pointer: CData, extent: CData) -> None:
    require(pointer)
    pitch = pitch_for(extent.width)
    address = allocate(pitch * extent.height * extent.depth, "device", extent.width, pitch)
    pointer[0] = address, pitch, extent.width, extent.height


def cudaMallocManaged(pointer: CData, size: int, flags: int) -> None:
    require(pointer and flags in (C.cudaMemAttachGlobal, C.cudaMemAttachHost))
    pointer[0] = allocate(size, "managed")


def cudaFree(pointer: int) -> None:
    backlog.wait()
    release(pointer, "device", "managed")


def cudaHostAlloc(pointer: CData, size: int, flags: int = 0) -> None:
    require(pointer and flags < 2 * C.cudaHostAllocWriteCombined)
    pointer[0] = allocate(size, "pinned")
    _host_flags[pointer[0]] = flags


cudaMallocHost = cudaHostAlloc


def cudaFreeHost(pointer: int) -> None:
    backlog.wait()
    release(pointer, "pinned")


def cudaHostRegister(pointer: int, size: int, flags: int) -> None:
    require(pointer and size)
    overlaps = any(pointer <= start < pointer + size for start in live)
    require(not overlaps and not memory.room(pointer), "HostMemoryAlreadyRegistered")
    live[pointer] = memory.adopt(pointer, size)


def cudaHostUnregister(pointer: int) -> None:
    require(pointer in live and live[pointer].kind == "registered", "HostMemoryNotRegistered")
    release(pointer, "registered")


def type_of(address: int) -> int:
    found = allocations.find(address)
    if not found:
        return int(C.cudaMemoryTypeUnregistered)
    kind = live[found[0]].kind if found[0] in live else "device"
    names = {"pinned": "Host", "registered": "Host", "managed": "Managed"}
    return int(getattr(C, "cudaMemoryType" + names.get(kind, "Device")))


def cudaHostGetDevicePointer(device: CData, host: int, flags: int) -> None:
    require(flags == 0 and type_of(host) in (C.cudaMemoryTypeHost, C.cudaMemoryTypeManaged))
    device[0] = host


def cudaHostGetFlags(flags: CData, host: int) -> None:
    require(host in _host_flags)
    flags[0] = _host_flags[host] | C.cudaHostAllocMapped


def cudaMemGetInfo(available: CData, total: CData) -> None:
    # Pages count against the system only once they are touched, but programs expect at once.
    total[0] = memory.cpu.properties.memory_bytes
    available[0] = max(0, total[0] - memory.cpu.pool.lent_bytes)


def cudaPointerGetAttributes(attributes: CData, pointer: int) -> None:
    kind = type_of(pointer)
    attributes[0] = {
        "type": kind,
        "device": 0 if kind else C.cudaInvalidDeviceId,
        "devicePointer": pointer if kind else 0,
        "hostPointer": 0 if kind == C.cudaMemoryTypeDevice else pointer,
        "memoryType": min(kind, C.cudaMemoryTypeDevice),
        "isManaged": kind == C.cudaMemoryTypeManaged,
    }


def _check_hint(pointer: int, size: int, device: int = 0) -> None:
    """Managed memory has only one place to be, so a valid hint changes nothing."""
    require_device(0 if device == C.cudaCpuDeviceId else device)
    require((memory.room(pointer) or -1) >= size)


@asynchronous
def cudaMemPrefetchAsync(pointer: int, size: int, device: int, stream: int) -> None:
    streams.check(stream)
    _check_hint(pointer, size, device)


def cudaMemAdvise(pointer: int, size: int, advice: int, device: int) -> None:
    _check_hint(pointer, size, device if advice > C.cudaMemAdviseUnsetReadMostly else 0)


def cudaStreamAttachMemAsync(stream: int, pointer: int, size: int, flags: int) -> None:
    streams.check(stream)
    _check_hint(pointer, size)


def allocation_work(size: int, pool: Pool) -> tuple[int, Work]:
    """An address that is fixed now, and the work that makes it live."""
    allocation = memory.allocate(size, "device")
    return allocation.address, Work(C.cudaGraphNodeTypeMemAlloc, partial(pool.take, allocation))


def freeing_work(address: int) -> Work:
    return Work(C.cudaGraphNodeTypeMemFree, partial(release, address, "device"))


def cudaMallocFromPoolAsync(pointer: CData, size: int, pool: int, stream: int) -> None:
    pointer[0] = 0
    if size:
        pointer[0], work = allocation_work(
            size, graph_pool if streams[stream].graph else pools[pool]
        )
        submit(stream, work)


def cudaMallocAsync(pointer: CData, size: int, stream: int) -> None:
    cudaMallocFromPoolAsync(pointer, size, _current_pool[0], stream)


@asynchronous
def cudaFreeAsync(pointer: int, stream: int) -> None:
    submit(stream, freeing_work(pointer))


def cudaDeviceGetDefaultMemPool(pool: CData, device: int) -> None:
    require_device(device)
    pool[0] = _default_pool


def cudaDeviceGetMemPool(pool: CData, device: int) -> None:
    require_device(device)
    pool[0] = _current_pool[0]


def cudaDeviceSetMemPool(device: int, pool: int) -> None:
    require_device(device)
    require(pool in pools)
    _current_pool[0] = pool


def cudaMemPoolCreate(pool: CData, properties: CData) -> None:
    require(properties[0].handleTypes == C.cudaMemHandleTypeNone, "NotSupported")
    pool[0] = pools.add(Pool())


def cudaMemPoolDestroy(pool: int) -> None:
    require(pool != _default_pool)
    pools.remove(pool)
    if _current_pool[0] == pool:
        _current_pool[0] = _default_pool


def _attribute_at(attribute: int, value: int) -> CData:
    return ffi.cast("int *" if attribute < C.cudaMemPoolAttrReleaseThreshold else "size_t *", value)


def cudaMemPoolSetAttribute(handle: int, attribute: int, value: int) -> None:
    pool = pools[handle]
    if attribute in (C.cudaMemPoolAttrReservedMemHigh, C.cudaMemPoolAttrUsedMemHigh):
        pool.most_used = pool.used
    else:
        require(0 < attribute <= C.cudaMemPoolAttrReleaseThreshold)
        pool.attributes[attribute] = _attribute_at(attribute, value)[0]


def cudaMemPoolGetAttribute(handle: int, attribute: int, value: int) -> None:
    pool = pools[handle]
    known = {
        C.cudaMemPoolAttrReleaseThreshold: 0,
        C.cudaMemPoolAttrReservedMemCurrent: pool.used,
        C.cudaMemPoolAttrReservedMemHigh: pool.most_used,
        C.cudaMemPoolAttrUsedMemCurrent: pool.used,
        C.cudaMemPoolAttrUsedMemHigh: pool.most_used,
    } | pool.attributes
    require(attribute in known)
    _attribute_at(attribute, value)[0] = known[attribute]


def cudaMemPoolSetAccess(pool: int, access: CData, count: int) -> None:
    require(pool in pools)
    require_device(*(access[i].location.id for i in range(count)))


def cudaMemPoolTrimTo(pool: int, keep: int) -> None:
    require(pool in pools)
    memory.cpu.pool.release(keep)
