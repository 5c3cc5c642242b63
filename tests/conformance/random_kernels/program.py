"""A whole random kernel, with its launch shape and arguments."""

import re
from dataclasses import dataclass
from functools import cache
from math import prod
from pathlib import Path
from random import Random

import numpy as np

from .expressions import FIELDS, INPUTS, INTEGERS, REACH, Index, Scope
from .statements import ATOMICS, COUNTERS, OUTPUTS, ROW, SLOTS, Place, Statements

PRELUDE = Path(__file__).with_name("prelude.cu").read_text()
RECORD = np.dtype([("a", "i4"), ("b", "u1"), ("c", "u1"), ("d", "i2", 3)])
BLOCKS = [
    *[(x, 1, 1) for x in (1, 7, 32, 33, 48, 64, 64, 96, 100, 128, 128, 192, 256, 256)],
    *[(x, y, 1) for x, y in ((16, 16), (16, 16), (32, 8), (8, 8), (4, 16), (64, 2), (32, 3))],
    *[(x, y, 1) for x, y in ((10, 8), (17, 5), (1, 40), (2, 32), (24, 4), (48, 3))],
    *[(4, 4, 4), (8, 4, 2), (8, 8, 4), (3, 5, 7), (32, 2, 2), (1, 1, 37)],
]
GRIDS = [(1, 1, 1), (2, 1, 1), (5, 1, 1), (3, 2, 1), (1, 3, 1), (2, 2, 2), (9, 1, 1), (6, 3, 1)]
ARRAYS = [
    *[(f"const {kind} *", f"in_{kind}") for kind in INPUTS],
    ("const Record *", "in_record"),
    *[(f"{kind} *", f"out_{kind}") for kind in OUTPUTS],
    *[("Record *", "out_record"), ("u64 *", "sums")],
    *[("u32 *", name) for name in ("counters", "tickets", "rows", "strided", "idle")],
]
# Each is a view of one of the arrays, from an element on.
VIEWS = {
    ("const i16 *", "mid_i16"): ("in_i16", REACH),
    ("const u32 *", "rows_again"): ("rows", 0),
    ("u32 *", "counters_again"): ("counters", 0),
}
SPARE = dict.fromkeys(["rows_again", "counters_again"], ("idle", 0))
PARAMETERS = [*ARRAYS, *VIEWS, ("int ", "n"), ("int ", "m")]


@dataclass
class Program:
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    scalars: tuple[int, int]
    body: list

    def source(self):
        """The text, less the declarations that nothing uses."""
        lines = list(_lines(self.body, ""))
        for line in reversed(lines.copy()):
            declared = re.match(r"  (?:const |__shared__ )?\w+ \*?(\w+)(\[\d+\])?( = .*)?;$", line)
            if declared and len(re.findall(rf"\b{declared[1]}\b", "\n".join(lines))) == 1:
                lines.remove(line)
        launch = f"// grid {self.grid}, block {self.block}, n and m {self.scalars}"
        return "\n".join([PRELUDE, launch, *lines, ""])

    def arrays(self):
        """Fresh inputs and outputs, by name."""
        total = prod(self.grid) * prod(self.block)
        outputs = [np.ones(total * SLOTS, _dtype(kind)) for kind in OUTPUTS]
        outputs += [np.zeros(total, RECORD), np.zeros(total, np.uint64)]
        sizes = (len(ATOMICS) * COUNTERS, 2, total * ROW, max(3 * self.scalars[0], 5000), 4)
        outputs += [np.arange(size, dtype=np.uint32) for size in sizes]
        arrays = [*map(np.copy, _inputs()), *outputs]
        return {name: array for (_, name), array in zip(ARRAYS, arrays, strict=True)}

    def arguments(self, arrays):
        """A view that the kernel does not use is of `idle`, and so overlaps nothing written."""
        text = "\n".join(_lines(self.body, ""))
        places = (
            place if text.count(name) > 1 else SPARE.get(name, place)
            for (_, name), place in VIEWS.items()
        )
        views = [arrays[name][start:] for name, start in places]
        return [*arrays.values(), *views, *self.scalars]


def _lines(body, indent):
    for statement in body:
        for part in statement:
            yield from [indent + part] if isinstance(part, str) else _lines(part, indent + "  ")


def _dtype(kind):
    return np.dtype(f"{kind[0]}{int(kind[1:]) // 8}")


@cache
def _inputs():
    random = np.random.default_rng(0)
    dtypes = [*map(_dtype, INPUTS), RECORD]
    arrays = [np.frombuffer(random.bytes(2 * REACH * d.itemsize), d).copy() for d in dtypes]
    arrays[INPUTS.index("f32")] = random.uniform(-1e4, 1e4, 2 * REACH).astype(np.float32)
    return arrays


def generate(seed):
    random = Random(seed)
    grid, block = random.choice(GRIDS), random.choice(BLOCKS)
    threads, total = prod(block), prod(block) * prod(grid)
    n, m = random.randint(total // 2, total), random.randint(1, random.choice([5, 40]))
    # Compilers treat kernels without barriers or collectives differently, so many have none.
    kinds = random.sample(["u32", "u8", "i16", "u64"], random.choice([0, 0, 1, 2, 3]))
    collectives = random.random() < 0.35
    flat = not kinds and not collectives and random.random() < 0.6  # knows nothing of blocks

    shared = [f"shared_{kind}[{{}}]" for kind in kinds]
    owned = {kind: _ownership(random, total) for kind in OUTPUTS}
    write = Statements(random, threads, shared, owned)
    names = tuple(f"helper{k}" for k in range(random.choice([0, 0, 1, 2])))
    functions = [write.function(name, names[:k]) for k, name in enumerate(names)]

    indices, variables = _thread_indices(grid, block, n, m, flat), ("v0", "v1", "v2", "v3")
    length = random.choice([0, 0, 2, 5, 8])
    arrays = [(access, threads) for access in shared] + [("own[{}]", length)] * bool(length)
    scope = Scope(indices, variables, ("u0", "u1"), tuple(arrays), names)
    place = Place(
        scope,
        depth=random.choice([1, 2, 2, 3, 3, 4]),
        together=True,
        mask="live" if collectives else None,
        returns=None if collectives or random.random() < 0.4 else "return;",
        writes=(("own[{index}] ^= {value};", length),) * bool(length),
    )
    start = Scope(indices)
    present = "threads - tid + lane >= 32 ? ~0u : (1u << threads % 32) - 1"
    head = [
        *_THREAD_NAMES,
        *(_FLAT_NAMES if flat else _BLOCK_NAMES),
        f"u32 live = {present if threads % 32 else '~0u'};",
        *[
            f"{kind}mid_{name[3:]} = {name} + {REACH};"
            for kind, name in ARRAYS[:6]
            if name != "in_i16"
        ],
        *[f"{random.choice(INTEGERS)} {name} = {write.value(start, 1)};" for name in variables],
        *[f"__shared__ {kind} shared_{kind}[{threads}];" for kind in kinds],
        f"__shared__ u64 mailbox[{threads}];",
        f"{random.choice(INTEGERS)} one[{max(length, 1)}] = {{1}}, two[8] = {{2}};",
        "auto *own = one, *spare = two;",
        *[f"{access.format('tid')} = {write.value(start, 1)};" for access in shared],
        *["__syncthreads();"] * bool(shared),
    ]
    guard = [["if (gid >= n) return;"]] if place.returns and random.random() < 0.5 else []
    body = [*guard, *write.body(place, 4), *write.body(place, 4)]
    results = [
        *variables,
        "u0",
        "u1",
        "(i64)single",
        "(i64)wide",
        f"record.{random.choice(FIELDS)}",
    ]
    body += [[f"sums[gid] = sums[gid] * 31 + {result};"] for result in results]

    signature = ", ".join(kind + name for kind, name in PARAMETERS)
    declarations = [f"  {line}" for line in (*head, *write.declarations)]
    kernel = [f'extern "C" __global__ void kernel({signature}) {{', *declarations, body, "}"]
    return Program(grid, block, (n, m), [[part for f in (*functions, kernel) for part in f]])


_THREAD_NAMES = [
    *[f"const int t{a} = threadIdx.{a};" for a in "xyz"],
    *[f"const int b{a} = blockIdx.{a};" for a in "xyz"],
    *[f"const int g{a} = blockIdx.{a} * blockDim.{a} + threadIdx.{a};" for a in "xyz"],
    "const int width = gridDim.x * blockDim.x;",
    "const int height = gridDim.y * blockDim.y;",
    "const int total = width * height * (gridDim.z * blockDim.z);",
    "u32 u0 = n;",
    "float single = 0;",
    "double wide = 0;",
    "Record record = {};",
    f"const i32 *cursor = in_i32 + {REACH};",
]
_BLOCK_NAMES = [
    "const int threads = blockDim.x * blockDim.y * blockDim.z;",
    "const int tid = (tz * blockDim.y + ty) * blockDim.x + tx;",
    "const int lane = tid % 32;",
    "const int gid = ((bz * gridDim.y + by) * gridDim.x + bx) * threads + tid;",
    "u64 u1 = bx;",
]
_FLAT_NAMES = ["const int gid = (gz * height + gy) * width + gx;", "u64 u1 = m;"]


def _thread_indices(grid, block, n, m, flat):
    threads, width = prod(block), grid[0] * block[0]
    sizes = {"gid": threads * prod(grid), "gx": width, "gy": grid[1] * block[1]}
    known = {"n": n, "m": m, "width": width}
    uniform = [Index(name, value, value, True) for name, value in known.items()]
    if not flat:
        sizes |= {"tid": threads, "lane": 32, "tx": block[0], "ty": block[1], "tz": block[2]}
        uniform += [Index("bx", 0, grid[0] - 1, True), Index("by", 0, grid[1] - 1, True)]
        uniform += [Index("threads", threads, threads, True)]
    varying = [Index(name, 0, size - 1) for name, size in sizes.items()]
    return (*varying, *varying, *uniform)


def _ownership(random, total):
    """A one-to-one map from (thread, slot) to an output's elements."""
    thread = random.choice(
        [
            "gid",
            "gid",
            "(total - 1 - gid)",
            "((gid + m) % total)",
            "((gz * height + gy) * width + gx)",
            "((gz * width + gx) * height + gy)",
            f"(gid ^ {(total & -total) - 1 & random.randint(1, 63)})",
        ]
    )
    return random.choice([f"{{slot}} * total + {thread}", f"{thread} * {SLOTS} + {{slot}}"])
