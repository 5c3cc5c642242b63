"""The usual cure for each kind of finding, in the words of the kernel's language."""

_WORDS = {
    "cuda": {
        "barrier": "__syncthreads()",
        "warp": "__syncwarp() or __syncthreads()",
        "atomic": "atomicAdd",
        "fence": "__threadfence()",
        "block_fence": "__threadfence_block()",
        "ballot": "__ballot_sync",
        "fill": "cudaMemset",
        "dynamic": "as the third value in <<<...>>>",
        "x": "threadIdx.x",
        "y": "threadIdx.y",
    },
    "opencl": {
        "barrier": "barrier({space})",
        "warp": "barrier({space})",
        "atomic": "atomic_add",
        "fence": "mem_fence(CLK_GLOBAL_MEM_FENCE)",
        "block_fence": "mem_fence(CLK_LOCAL_MEM_FENCE)",
        "ballot": "a ballot",
        "fill": "clEnqueueFillBuffer",
        "dynamic": "in the kernel's argument",
        "x": "dimension 0",
        "y": "dimension 1",
    },
    "python": {
        "barrier": "lw.syncthreads()",
        "warp": "lw.syncwarp() or lw.syncthreads()",
        "atomic": "lw.atomic.add",
        "fence": "lw.threadfence()",
        "block_fence": "lw.threadfence_block()",
        "ballot": "lw.ballot_sync",
        "fill": "array.fill(0)",
        "dynamic": "as the fourth value in kernel[...]",
        "x": "the x index",
        "y": "the y index",
    },
}

_CURES = {
    "bounds": "test the index against the length first; the last block often has spare threads",
    "fixed bounds": "check the index against the declared size, and that against the block's",
    "dynamic size": "give the dynamic shared memory's size in bytes {dynamic}",
    "padding": "keep the column below the width, and step from row to row by the pitch in bytes",
    "misaligned": "cast only addresses that are multiples of the type's size, or use a smaller one",
    "freed": "free memory only after its last use",
    "double free": "free each allocation once, and set the pointer to null when you do",
    "bad free": "pass exactly the pointer that was allocated, to the matching function",
    "host": "allocate device memory and copy the data there, also for pointers inside structs",
    "device pointer": "copy the data with cudaMemcpy, or allocate it with cudaMallocManaged",
    "host size": "count bytes in both the allocation and the copy, and pass a pointer with no &",
    "refused": "mend the call, and test every call's status: a GPU skips this one without a word",
    "short": "if they are results, launch a thread for each: round the number of blocks up",
    "null": "check that the allocation succeeded, and that its result reaches the kernel",
    "unset global": "write it first, by a copy, by a kernel or by {fill}: new memory is not zeroed",
    "unset shared": "have every element that is read written first: shared memory is not zeroed",
    "update": "make the update atomic, as with {atomic}, or give each thread its own element",
    "writes": "let only one thread store here, or put {barrier} between the stores",
    "warp race": "put {warp} between the two accesses: a warp need not run in step",
    "block race": "put {barrier} between the two accesses",
    "block hand-off": "put {barrier} between the two; or, if an atomic guards the data, "
    "put {block_fence} between the access and that atomic",
    "grid writes": "let only one thread store here, or combine the values with an atomic",
    "grid race": "no barrier orders blocks: write to a second array, or split the kernel in two",
    "grid hand-off": "put {fence} between the access and the atomic that releases it, "
    "or split the kernel in two",
    "mixed": "make both accesses atomic, or separate them: "
    "by {barrier} within a block, by a second launch between blocks",
    "barrier": "move {barrier} out of the branch or loop, so that all threads reach the same one",
    "mask": "name exactly the lanes that call, as by {ballot} of the condition before the branch; "
    "or have all lanes call",
    "source": "keep the result only where the source lane takes part, or have all lanes call",
    "fault": "the launch ended here, so what follows in it went unchecked",
    "leak": "free it before the program ends",
    "limit": "check a smaller launch",
    # The profiler's.
    "swap": "swap the indices, so that {x} picks the column and {y} the row",
    "transpose": "reads and writes run in different directions, so pass them through a shared tile",
    "fields": "use one array for each field, or access each element whole as an aligned vector",
    "chunks": "have neighbouring threads take neighbouring elements, and loop in steps of the grid",
    "narrow": "make the block at least 32 threads wide, and align each row's start",
    "scattered": "order the data or the work so that neighbouring threads use nearby addresses",
    "pad": "pad each row of the shared array by one element, so that a column spans all banks",
    "stride": "have neighbouring threads use neighbouring words, or an odd stride",
    "banks": "spread the lanes' addresses over the 32 banks, by padding or by permuting the index",
    "diverges": "give neighbouring threads the same path, as with `t < n` in place of `t % k == 0`",
    "partial": "make the number of threads in a block a multiple of 32",
}


def cure(name: str, language: str = "cuda", shared: bool = False) -> str:
    space = "CLK_LOCAL_MEM_FENCE" if shared else "CLK_GLOBAL_MEM_FENCE"
    return _CURES[name].format(**_WORDS[language]).format(space=space)
