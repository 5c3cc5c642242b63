import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw
from lanewise.backends.interface import Source
from lanewise.runtime import reflection

SOURCE = """
#include <cuda_runtime.h>
#include <stdint.h>
struct Body { float mass; int id; };
__device__ int launches = 10;
__constant__ float weights[2][2];
__device__ Body bodies[3];

template <class T> __global__ void scale(T *a, T by) {
    a[threadIdx.x] *= by * (T)weights[1][0];
    if (threadIdx.x == 0) launches++;
}
namespace fx {
__global__ void reverse(int32_t *a) {
    extern __shared__ int tile[];
    int far = FAR;
    tile[far + threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    a[threadIdx.x] = tile[far + blockDim.x - 1 - threadIdx.x];
    if (threadIdx.x == 0) launches++, bodies[1].id = 4;
}
}
__global__ void twice(int *) {}
__global__ void twice(float *) {}
__device__ int helper() { return 1; }
"""
PUT = '#include "value.h"\n__global__ void put(int *a) { *a = VALUE; }'


@pytest.fixture
def module(cuda_c_device):
    return lw.Module(SOURCE, options=["-DFAR=20000"])


def test_variables_stay_one_object_across_instantiations(module):
    launches = module.variable("launches")
    module.variable("weights").copy_to_device(np.array([[0, 0], [2, 0]], np.float32))
    floats, integers = np.ones(4, np.float32), np.arange(4, dtype=np.int32)
    module["fx::reverse"][1, 4, 0, 80016](integers)
    module["scale<float>"][1, 4](floats, 1.5)
    launches[...] = launches.item() + 100
    module["scale< int >"][1, 4, lw.stream()](integers, 5)
    module["fx::reverse"][1, 4, 0, 80016](integers)
    assert_array_equal(floats, 3)
    assert_array_equal(integers, [0, 10, 20, 30])
    assert launches.item() == 114
    bodies = module.variable("bodies", [("mass", "f4"), ("id", "i4")])
    assert_array_equal(bodies.copy_to_host()["id"], [0, 4, 0])


def test_wrong_names_say_what_is_wrong(module):
    assert module.kernel_names() == ["fx::reverse"]
    for name, message in [
        ("fx::revers", "did you mean fx::reverse"),
        ("scale", "template"),
        ("twice", "overloaded"),
        ("helper", "not a kernel"),
        ("launches", "module.variable"),
        ("a; int b", "not the name"),
    ]:
        with pytest.raises(lw.UnknownName, match=message):
            module[name]
    with pytest.raises(lw.CompileError, match="cannot instantiate"):
        module["scale<Body>"]


def test_a_compile_error_has_the_users_line(cuda_c_device):
    with pytest.raises(lw.CompileError, match=r"my file.cu:3:.*missing") as caught:
        lw.Module("__global__ void k(int *a) {\n\n  *a = missing;\n}", filename="my file.cu")
    assert "__lw" not in str(caught.value)


def test_kernels_that_the_preprocessor_hides_or_makes(cuda_c_device):
    source = """
    #if 0
    __global__ void gone(int *a) {}
    #endif
    #define MAKE(n) __global__ void put##n(int *a) { *a = n; }
    MAKE(7)
    __constant__ const int table[1][2] = {{1, 2}};
    #define float double
    """
    module, out = lw.Module(source), np.zeros(1, np.int32)
    module["put7"][1, 1](out)
    assert out[0] == 7 and "gone" not in module
    assert_array_equal(module.variable("table").copy_to_host(np.zeros(2, np.int32)), [1, 2])
    with pytest.raises(lw.ArgumentError, match="read-only"):
        module.variable("table").fill(0)


def test_an_edited_header_is_never_stale(cuda_c_device, tmp_path):
    folder = tmp_path / "my 核"
    (folder / "deep").mkdir(parents=True)
    (folder / "put.cu").write_bytes(b"\xef\xbb\xbf// \xb2\xe2\r\n" + PUT.encode())
    (folder / "value.h").write_text("#include <inner.h>\n")
    for value in (1, 2):
        (folder / "deep/inner.h").write_text(f"#define VALUE {value}\n")
        module, out = lw.Module.from_file(folder / "put.cu", options=["-I", f"{folder}/deep"]), [0]
        module["put"][1, 1](out := np.array(out, np.int32))
        assert out[0] == value


def test_a_warm_process_starts_no_compiler(cuda_c_device):
    script = f"""
import sys, numpy as np, lanewise as lw
started = []
sys.addaudithook(lambda event, what: event == "subprocess.Popen" and started.append(what))
with lw.device("{cuda_c_device}"):
    lw.Module("__global__ void put(int *a) {{ *a = 3; }}")["put"][1, 1](out := np.zeros(1, "i4"))
print(out[0], [s for s in started if "zig" in str(s)], "cuda.bindings.nvrtc" in sys.modules)
"""
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert runs[1] == "3 [] False\n"


def test_a_fault_on_the_cpu_has_its_place_and_spares_the_neighbours(cpu):
    source = "__global__ void poke(int *a, long long i) {\n  if (threadIdx.x == 3) a[i] = 1;\n}"
    poke, whole = lw.Module(source)["poke"], np.zeros(10, np.int32)
    for array in (whole[2:7], lw.device_array(5, np.int32)):
        for index in (5, -1, 2**40):
            with pytest.raises(IndexError) as caught:
                poke[1, 8](array, index)
            fault = caught.value
            assert (fault.kernel, fault.line, fault.thread) == ("poke", 2, (3, 0, 0))
    assert not whole.any()


def test_a_language_that_a_device_lacks_names_those_that_have_it(device):
    for language, others in [("cuda", "cpu and cuda"), ("opencl", "cpu and opencl")]:
        if language not in device.properties.languages:
            with pytest.raises(lw.DeviceError, match=others):
                lw.Module("", language)["k"][1, 1]()


def test_local_memory_arguments(opencl_c_device):
    source = """__kernel void flip(__global int *a, __local int *tile) {
        tile[get_local_id(0)] = a[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_local_id(0)] = tile[3 - get_local_id(0)] + 1;
    }"""
    flip, data = lw.Module(source, "opencl")["flip"], lw.to_device(np.arange(4, dtype=np.int32))
    flip[1, 4](data, lw.LocalMemory(16))
    flip[1, 4, 0, 16](data)
    assert list(data) == [2, 3, 4, 5]
    with pytest.raises(lw.ArgumentError, match="limit"):
        flip[1, 4](data, lw.LocalMemory(2**30))


def test_nvrtc_reports_the_same_signatures_as_clang(cpu):
    pytest.importorskip("cuda.bindings")
    from lanewise.backends.cuda import nvrtc

    source = """#include <cuda_fp16.h>
    #include <cmath>
    struct Pair { double a; char b; }; struct Hidden;
    __global__ void __launch_bounds__(64) k(const float *__restrict__ a, uchar4 *b, Pair c,
        Hidden *d, void *e, size_t f, __half *g, float (*h)[4], volatile bool *i) {
        b->x = std::sqrt(*a) * M_PI;
    }"""
    symbols = nvrtc.compile_source(reflection.asking_about(Source(source, "cuda"), ["k"]), (9, 0))[
        2
    ]
    ours = lw.Module(source)["k"].parameters
    assert reflection.describe(symbols, "k") == [p._replace(name="") for p in ours]
    assert [p.size for p in ours] == [4, 4, 16, 0, 0, 8, 2, 4, 1]


def test_a_fault_on_a_gpu_is_reported_even_at_exit(gpu):
    script = f"""
import lanewise as lw
with lw.device("{gpu}"):
    lw.Module("__global__ void poke(int *a) {{ *a = 1; }}")["poke"][1, 1](None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.startswith("lanewise: a kernel accessed an illegal address")
    assert "Traceback" not in done.stderr


def test_options_reach_a_gpus_compiler_and_denormals_stay_by_default(gpu):
    source = "__global__ void halve(float *a) { *a *= 0.5f; }"
    for options, kept in [([], True), (["--ftz=true"], False), (["--ftz=false"], True)]:
        data = np.full(1, 1e-40, np.float32)
        lw.Module(source, options=options)["halve"][1, 1](data)
        assert bool(data[0]) == kept
