"""OpenCL C on `cpu`: work-items, memory, atomics, collectives and build options."""

import numpy as np
import pytest

import lanewise as lw
from lanewise.toolchain.frontend import compile_to_ir
from lanewise.toolchain.signatures import Parameter, opencl_signatures


def kernel(source, options=""):
    return lw.Module(source, "opencl", options=options)["k"]


def test_work_item_functions_take_any_axis(cpu):
    out = np.zeros((2, 3, 8, 4, 5), np.uint64)
    kernel("""__kernel void k(__global ulong *out, int axes) {
        for (int d = 0; d < axes; d++) {
            __global ulong *o = out + (get_global_linear_id() * 4 + d) * 5;
            o[0] = get_global_id(d), o[1] = get_local_id(d), o[2] = get_global_size(d);
            o[3] = get_num_groups(d), o[4] = get_work_dim();
        }
    }""")[(2, 1, 2), (4, 3, 1)](out, 4)
    assert out[1, 2, 7].T.tolist() == [
        [7, 2, 1, 0],
        [3, 2, 0, 0],
        [8, 3, 2, 1],
        [2, 1, 2, 1],
        [3, 3, 3, 3],
    ]


def test_swizzles_copies_and_atomics(opencl_c_device):
    x = np.arange(160, dtype=np.float32).reshape(40, 4)
    out, counts = np.zeros_like(x), np.zeros(5, np.int32)
    kernel("""
        __constant int steps[] = {1, 3};
        __kernel void k(__global const float4 *x, __global float4 *out, __global int *counts) {
            __local float4 tile[20];
            __local int seen;
            int i = get_local_id(0);
            if (i == 0) seen = 0;
            event_t done = async_work_group_strided_copy(tile, x, 20, 2, 0);
            wait_group_events(1, &done);
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int j = i; j < 20; j += 8) tile[j].wzyx = (float4)(tile[j].hi, tile[j].s0, -1);
            atomic_add(&seen, steps[i % 2]);
            atomic_inc(counts);
            atomic_max(counts + 1, i);
            atomic_xor(counts + 2, 1 << i);
            atomic_cmpxchg(counts + 3, 0, 9);
            barrier(CLK_LOCAL_MEM_FENCE);
            done = async_work_group_copy(out, tile, 20, 0);
            wait_group_events(1, &done);
            if (i == 0) counts[4] = seen;
        }""")[1, 8](x, out, counts)
    assert (out[:20, 0] == -1).all()
    assert (out[:20, 1:] == x[::2, [0, 3, 2]]).all()
    assert counts.tolist() == [8, 7, 255, 9, 16]


@pytest.mark.parametrize("standard", ["CL2.0", "CL3.0"])
def test_collectives_and_atomic_objects(cpu, standard):
    x = np.random.default_rng(0).integers(-99, 99, 70)
    out, total = np.zeros((7, 70), np.int64), np.zeros(2, np.int32)
    source = """__kernel void k(__global const long *x, __global long *out, __global int *total) {
        int i = get_local_linear_id();
        out[i] = sub_group_reduce_add(x[i]);
        out[70 + i] = sub_group_scan_exclusive_add((float)x[i]);
        out[140 + i] = work_group_reduce_min((int)x[i]);
        out[210 + i] = work_group_scan_inclusive_max((double)x[i]);
        out[280 + i] = work_group_broadcast(x[i], 3, 5);
        out[350 + i] = get_sub_group_size() + 100 * work_group_any(i == 69);
        out[420 + i] = work_group_scan_exclusive_add(x[i]);
        volatile __global atomic_int *a = (volatile __global atomic_int *)total;
        atomic_fetch_add_explicit(a, i, memory_order_relaxed, memory_scope_device);
        int seen = atomic_load(a + 1);
        while (!atomic_compare_exchange_weak(a + 1, &seen, seen + 2)) {}
    }"""
    kernel(source, f"-cl-std={standard}")[1, (10, 7)](x, out, total)
    warps = np.split(x, [32, 64])
    assert out[0].tolist() == [w.sum() for w in warps for _ in w]
    assert (out[1] == np.concatenate([w.cumsum() - w for w in warps])).all()
    assert (out[2] == x.min()).all()
    assert (out[3] == np.maximum.accumulate(x)).all()
    assert (out[4] == x[53]).all()
    assert out[5].tolist() == [100 + len(w) for w in warps for _ in w]
    assert (out[6] == x.cumsum() - x).all()
    assert total.tolist() == [69 * 35, 140]


def test_printf_takes_vectors(cpu, capfd):
    source = """__kernel void k() {
        printf("%.1v3hlf %v2hhd %s %.2f %lu\\n", (float3)(1, 2, 3), (char2)(-1, 2), "a", .5f, 7UL);
    }"""
    kernel(source)[1, 1]()
    assert capfd.readouterr().out == "1.0,2.0,3.0 -1,2 a 0.50 7\n"


def test_macros_reach_the_program_but_not_the_built_ins(cpu, tmp_path):
    (tmp_path / "helper.h").write_text("#define CONVERT(T, v) convert_##T##_sat(cbrt(v))\n")
    source = """#include "helper.h"
        __kernel void k(__global double *out) {
            out[0] = CONVERT(uchar, x), out[1] = sizeof 1.0, out[2] = degrees((double)y);
        }"""
    out = np.zeros(3)
    options = f"-D x=1e9 -Dy=1 -I {tmp_path} -cl-single-precision-constant -cl-mad-enable"
    kernel(source, options)[1, 1](out)
    assert out.tolist() == [255, 4, pytest.approx(180 / np.pi, rel=1e-15)]


def test_a_kernel_may_share_a_name_with_a_built_in(cpu):
    out = np.full(2, 3, np.float32)
    source = "__kernel void normalize(__global float *x) { x[0] = normalize((float2)(x[1], 4)).x; }"
    lw.Module(source, "opencl")["normalize"][1, 1](out)
    assert out[0] == pytest.approx(0.6)


def test_images_are_refused_at_their_line():
    with pytest.raises(lw.CompileError, match=r"blur\.cl:2:.*images and samplers"):
        compile_to_ir("// image2d_t\n__kernel void k(image2d_t in) {}", "blur.cl", "opencl")


def test_signatures():
    source = """typedef float4 real; typedef struct { int n; } Body;
        __kernel __attribute__((reqd_work_group_size(8, 2, 1)))
        void first(__global const real *restrict in, __local uint *room, Body body) {}
        __kernel void second() {}"""
    first, second = opencl_signatures(compile_to_ir(source, "k.cl", "opencl").ir).values()
    assert first.parameters == (
        Parameter("in", "real*", "float4*", "global", "restrict const"),
        Parameter("room", "uint*", "uint*", "local", ""),
        Parameter("body", "Body", "Body", "private", ""),
    )
    assert (first.required_block, second.required_block, second.parameters) == ((8, 2, 1), None, ())


def test_names_outside_ascii(cpu):
    out = np.zeros(1, np.int32)
    lw.Module("__kernel void größe(__global int *ü) { *ü = 3; }", "opencl")["größe"][1, 1](out)
    assert out[0] == 3
