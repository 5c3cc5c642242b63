"""`with lw.check():`: what it raises, what it knows of host writes, and what it prints."""

import pickle
import threading

import numpy as np
import pytest

import lanewise as lw

MODULE = """
__global__ void racy(int *out) {
    out[0] = threadIdx.x;
}
__global__ void benign(int *out) {
    out[0] = threadIdx.x;  // lanewise: ignore[race]
    out[1] = threadIdx.x;  // lanewise: ignore[uninitialized]
}
__global__ void add_one(const int *in, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] + 1;
}
__global__ void through(const long long *table, int *out) { *out = **(int **)table; }
__global__ void asserts(int *out) { out[0] = threadIdx.x; assert(threadIdx.x < 3); }
__global__ void searches(const int *in, int *out) { int i = 0; while (in[i] != 7) i++; *out = i; }
__global__ void scatter(const int *in, unsigned char *out) {
    out[in[blockIdx.x * 64 + threadIdx.x]] = blockIdx.x;
}
"""


@pytest.fixture(scope="module")
def module():
    return lw.Module(MODULE)


def ints(count=64):
    return np.zeros(count, np.int32)


def kinds(check):
    return [finding.kind for finding in check.findings]


def test_errors_are_raised_at_the_end_with_repeats_folded(module):
    with pytest.raises(lw.CheckFailed) as raised, lw.check():
        for _ in range(3):
            module["racy"][1, 64](ints())
    error = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(error, lw.KernelFault)
    assert (error.kernel, error.line, [f.count for f in error.findings]) == ("racy", 3, [3 * 63])
    assert ":3: error: data race on `out`" in str(error)
    assert "3 | out[0] = threadIdx.x;" in str(error)
    assert "thread (31, 0, 0)" in str(error) and "help: let only one thread" in str(error)


def test_a_kernel_is_checked_only_inside_the_block(module, cpu):
    out = lw.to_device(ints())
    launch = module["racy"][1, 64]
    launch(out)
    with lw.check(raises=False) as check:
        thread = threading.Thread(target=launch, args=[out])
        thread.start()
        thread.join()
    launch(out)
    assert (check.launches, kinds(check)) == (1, ["race"])


def test_a_comment_silences_the_kinds_that_it_names(module):
    with lw.check(raises=False) as check:
        module["benign"][1, 64](ints())
    assert ([f.line for f in check.findings], [f.line for f in check.silenced]) == ([7], [6])


def test_findings_go_with_an_exception_that_leaves_the_block(module):
    with pytest.raises(lw.KernelFault, match="x < 3") as raised, lw.check() as check:
        module["asserts"][1, 64](ints())
    assert sorted(kinds(check)) == ["fault", "race"]
    assert "data race" in raised.value.__notes__[0]


def partly(array):
    array[:63] = 0


def by_copy_of_garbage(array):
    array.fill(0)
    array[5:6] = lw.device_array(1, np.int32)


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda array: None, ["uninitialized"]),
        (partly, ["uninitialized"]),
        (by_copy_of_garbage, ["uninitialized"]),
        (lambda array: array.fill(3), []),
        (lambda array: array.copy_to_device(ints()), []),
        (lambda array: (array[::2].fill(1), array[::-2].fill(2)), []),
        (lambda array: np.from_dlpack(array), []),
        (lambda array: np.add(lw.to_device(ints()), 1, out=array), []),
    ],
)
def test_the_host_and_other_kernels_write_memory(module, write, expected):
    with lw.check(raises=False) as check:
        array = lw.device_array(64, np.int32)
        write(array)
        module["add_one"][1, 64](array, ints())
    assert kinds(check) == expected


def test_array_arithmetic_is_blamed_on_its_caller():
    with lw.check(raises=False) as check:
        lw.device_array(64, np.int32) + 1
    [finding] = check.findings
    assert (finding.file, finding.places[0].source.strip()) == (
        __file__,
        "lw.device_array(64, np.int32) + 1",
    )


def test_overlapping_views_of_one_array_race(module):
    data = ints(65)
    with lw.check(raises=False) as check:
        module["add_one"][1, 64](data[:-1], data[1:])
    assert kinds(check) == ["race"]


def test_padding_is_known_of_an_array_made_earlier(module, cpu):
    image = lw.to_device(ints(200).reshape(4, 50), pitched=True)
    with lw.check(raises=False) as check:
        module["add_one"][1, 64](ints(), image)
    assert "padding of `out`: byte 200 of row 0" in check.findings[0].message


def test_pointers_in_memory_are_followed(module):
    with lw.check(raises=False) as check:
        host, array = np.zeros(1 << 22, np.int32), lw.to_device(ints())
        tables = np.array([[host[1 << 21 :].ctypes.data], [array.address]])
        module["through"][1, 1](tables[1], ints())
        assert not check.findings
        del array
        for table in tables:
            module["through"][1, 1](table, ints())
    assert kinds(check) == ["host-pointer", "use-after-free"]


def test_a_search_that_runs_off_its_array_ends(module):
    with lw.check(raises=False) as check:
        module["searches"][1, 1](ints(), ints())
    assert kinds(check) == ["out-of-bounds", "limit"]


@pytest.mark.parametrize("seed", range(4))
def test_scattered_bytes_race_only_where_they_meet(module, seed):
    random = np.random.default_rng(seed)
    places, out = random.permutation(4096).astype(np.int32), np.zeros(4096, np.uint8)
    with lw.check(raises=False) as check:
        module["scatter"][64, 64](places, out)
        assert not check.findings
        first, second = random.integers(2048), 2048 + random.integers(2048)
        places[second] = places[first]
        module["scatter"][64, 64](places, out)
    [finding] = check.findings
    threads = sorted(64 * place.block[0] + place.thread[0] for place in finding.places)
    assert (threads, finding.count) == ([first, second], 1)


def test_a_race_is_found_among_sixteen_million_threads():
    source = """__global__ void wraps(int *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        out[i % n] = i;
    }"""
    with lw.check(raises=False) as check:
        n = 2**24 - 1
        lw.Module(source)["wraps"][2**16, 256](lw.device_array(n, np.int32), n)
    [finding] = check.findings
    assert [place.block[0] for place in finding.places] == [0, 2**16 - 1]
