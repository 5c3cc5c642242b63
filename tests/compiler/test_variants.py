"""However a kernel is compiled, it gives the same bits."""

import struct
from types import SimpleNamespace

import numpy as np
import pytest

from lanewise.backends.cpu import tiers
from lanewise.backends.cpu.library import Library
from lanewise.backends.cpu.tiers import Contest, Variant
from lanewise.errors import CompileError
from lanewise.toolchain.frontend import compile_to_ir
from lanewise.vectorizer.layout import single, tiled

SOURCE = """
struct Shape { long long count; int dims; };
extern "C" __global__ void k(const float *points, float *out, Shape shape, int radius) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= shape.count) return;
    float sum = 0;
    for (int d = 0; d < shape.dims; d++) {
        float x = points[i * shape.dims + d], square = x * x;
        for (int r = -radius; r <= radius; r++) sum += square * 0.3f - x * r + 0.1f * d;
    }
    out[i] = sum;
}"""


def run(launch, points, radius):
    out = np.zeros(len(points), np.float32)
    pointers = (struct.pack("3Q", a.ctypes.data, a.ctypes.data, a.nbytes) for a in (points, out))
    launch(b"".join(pointers) + struct.pack("qi4xi4x", *points.shape, radius))
    return out


@pytest.fixture(scope="module")
def ir():
    return compile_to_ir(SOURCE, "k.cu").ir


def test_a_hot_kernel_is_specialized_and_its_results_stay(ir, monkeypatch):
    monkeypatch.setattr(tiers, "_PATIENCE", 0)
    monkeypatch.setattr(tiers, "_BRIEF", 0)
    library, random = Library(ir), np.random.default_rng(0)
    launch = library.entry("k", (64, 1, 1)).configure((16, 1, 1))
    for dims, radius in (3, 2), (5, 2), (70, 1):
        points = random.random((1000, dims), np.float32)
        first, *later = (run(launch, points, radius) for _ in range(3))
        assert all(np.array_equal(first, each) for each in later)
    variants = {request.constants: entry for (request, _), entry in library._entries.items()}
    three = variants[(56, 4, 3), (64, 4, 2)].description.counts
    assert "shuffled load" in three and "walking load" not in three
    assert ((64, 4, 1),) in variants  # 70 is too large to be worth a kernel of its own


def test_block_shapes_agree_to_the_last_bit(ir):
    library, points = Library(ir), np.random.default_rng(1).random((1000, 9), np.float32)
    first, *others = (
        run(library.entry("k", (block, 1, 1)).configure((1000 // block + 1, 1, 1)), points, 3)
        for block in (1, 20, 256)
    )
    assert all(np.array_equal(first, other) for other in others)


def test_layouts_agree_on_an_estimated_root(cpu):
    source = """extern "C" __global__ void k(const float *x, float *out, long long, int) {
        out[threadIdx.x] = rsqrtf(x[threadIdx.x]) + rsqrtf(x[blockIdx.x + 1]);
    }"""
    block, x = (256, 1, 1), np.random.default_rng(2).random((256, 1), np.float32)
    entry = Library(compile_to_ir(source, "k.cu").ir).entry("k", block)
    first, *others = (
        run(entry._vary(Variant(layout=layout)).configure((1, 1, 1)), x, 0)
        for layout in (None, single(block), tiled(block, 0, 8, 8))
    )
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("before", "challenger", "after", "wins"),
    [
        (10, 5, None, True),
        (10, 11, None, False),
        (10, 8, 10, True),
        (10, 8, 7, False),  # the work was only shrinking
    ],
)
def test_a_layout_must_beat_the_champion_on_both_sides(before, challenger, after, wins):
    rival = Variant(layout=single((64, 1, 1)))
    contest = Contest([(rival, 1)])
    contest.record(before)
    contest.challenge()
    while contest.challenger:
        contest.record(challenger if contest.turn == rival else after)
    assert contest.turn == contest.champion == (rival if wins else Variant())


@pytest.mark.parametrize(
    ("language", "head"),
    [
        ("cuda", 'extern "C" __global__ void k(const int *__restrict__ a, int *b)'),
        ("opencl", "__kernel void k(__global const int *restrict a, __global int *b)"),
    ],
)
def test_arrays_are_assumed_apart_beside_those_declared_so(language, head):
    ir = compile_to_ir(head + "{ b[0] = a[0]; b[1] = b[b[2]]; }", "k", language).ir
    assert Library(ir).entry("k", (1, 1, 1)).description.apart


def test_the_race_goes_on_after_a_variant_fails_to_compile(monkeypatch):
    monkeypatch.setattr(tiers, "_PATIENCE", 0)
    clock, ran = [0], []
    monkeypatch.setattr(tiers, "perf_counter_ns", lambda: clock[0])
    block = (64, 1, 1)
    good, broken, slow = (tiled(block, 0, lanes, lanes) for lanes in (8, 16, 32))

    def make(variant):
        if variant.layout == broken:
            raise CompileError("over a limit")

        def launch(arguments):
            ran.append(variant.layout)
            clock[0] += 1 if variant.layout == good else 10

        return launch

    rivals = [(layout, True) for layout in (good, broken, slow)]
    about = SimpleNamespace(wishes=[], improves=False, rivals=rivals)
    launch = tiers.Tiers(None, about, 0).launcher(make(Variant()), 1, lambda: 1 << 40, bool, make)
    for _ in range(20):
        launch(b"")
    assert slow in ran and ran[-1] == good


def test_members_of_a_union_may_both_be_strides(cpu):
    source = """union Stride { long long wide; int narrow[2]; };
    extern "C" __global__ void k(const float *x, float *out, Stride stride) {
        int t = threadIdx.x;
        out[t] = x[t * stride.narrow[1] & 31];
        if (x[1]) out[t] += x[t * stride.wide % 32];
    }"""
    launch = Library(compile_to_ir(source, "k.cu").ir).entry("k", (32, 1, 1)).configure((1, 1, 1))
    x = np.arange(33, dtype=np.float32)[:, None]  # so `wide` is 33, and its high half 0
    assert run(launch, x, 0).tolist() == [*range(32), 0]


def test_a_table_may_be_counted_from_one(cpu):
    source = """extern "C" __global__ void k(const int *table, int *out) {
        out[threadIdx.x] = table[1 + (out[threadIdx.x] & 15)];
    }"""
    launch = Library(compile_to_ir(source, "k.cu").ir).entry("k", (64, 1, 1)).configure((1, 1, 1))
    table, out = np.arange(100, 116, dtype=np.int32), np.arange(64, dtype=np.int32)
    start, results = table.ctypes.data, out.ctypes.data
    launch(struct.pack("6Q", start - 4, start, table.nbytes, results, results, out.nbytes))
    assert out.tolist() == table.tolist() * 4
