"""What is particular to OpenCL drivers. The rest is in the tests that run on every device."""

import gc
import os
import subprocess
import sys
import types
import weakref
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise.backends.interface import Extent, Place
from lanewise.backends.opencl import device as discovery
from lanewise.toolchain.source import line_directive

cl = pytest.importorskip("pyopencl")
build = pytest.importorskip("lanewise.backends.opencl.build")

SOURCE = """
typedef float real;
typedef struct { char tag; long count; } record;
typedef __global const short *shorts;
enum colour { RED, GREEN };
struct hidden;

__kernel void typed(__global real *out, real x, record r, shorts s, enum colour c,
                    __global struct hidden *unused)
{
    out[0] = x + r.count + s[0] + c;
}

// Each of these is left to the implementation when one kernel calls another.
__attribute__((reqd_work_group_size(8, 1, 1)))
__kernel void mirror(__global uchar *out, __global const uchar *in, __constant uchar *bias,
                     __local uchar *spare)
{
    __local uchar tile[8];
    int i = get_local_id(0);
    tile[i] = in[i];
    spare[i] = bias[0];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[i] = tile[7 - i] + spare[7 - i];
}

__kernel void slow_store(__global int *out, int value, int rounds)
{
    uint noise = out[1];
    for (int i = 0; i < rounds; i++)
        noise = noise * noise + i;
    out[1] = noise;
    out[0] = out[0] * 10 + value;
}

__kernel void count(__global int *counts, int n)
{
    __local int unused[4];
    if (counts[1])
        return;
    atomic_inc(counts);
    for (int i = 0; i < n; i++)
        counts[2] += i * counts[3];
    unused[get_local_id(1)] = n;
}

__kernel void greet(void) { printf("hello\\n"); }

#ifdef __IMAGE_SUPPORT__
__kernel void sample(__read_only image2d_t picture) {}
#endif
"""


@pytest.fixture(autouse=True, params=[d for d in lw.devices() if d.kind == "opencl"], ids=str)
def opencl(request):
    with request.param as device:
        yield device


@pytest.fixture
def module(opencl):
    return lw.Module(SOURCE, language="opencl")


def test_arguments_are_checked_through_typedefs(module):
    out, shorts = lw.device_array(1, np.float32), lw.to_device(np.int16([100]))
    record = np.array([(1, 20)], np.dtype("i1, i8", align=True))[0]
    good = [out, 3.5, record, shorts, 1, None]
    module["typed"][1, 1](*good)
    assert out[0] == 124.5
    wrong = [lw.device_array(1, np.float64), "3", np.zeros(1, "i1, i8")[0], out, 2**40]
    for index, argument in enumerate(wrong):
        with pytest.raises(lw.ArgumentError, match=f"argument {index + 1}"):
            module["typed"][1, 1](*good[:index], argument, *good[index + 1 :])


@pytest.mark.parametrize(("to", "of", "at"), [(0, 8, 0), (3, 5, 1), (513, 0, 1023), (0, 0, 9)])
def test_pointers_at_any_offset_may_overlap(module, to, of, at):
    expected = (np.arange(1024) % 100).astype(np.uint8)
    data, bias = lw.to_device(expected), lw.to_device(expected)
    module["mirror"][1, 8](data[to:], data[of:], bias[at:], lw.LocalMemory(8))
    expected[to : to + 8] = expected[of : of + 8][::-1] + at % 100
    assert np.array_equal(data.copy_to_host(), expected)


def test_blocks_that_cannot_run_are_named(module, opencl):
    data, limit = lw.device_array(8, np.uint8), opencl.properties.max_threads_per_block
    with pytest.raises(lw.ArgumentError, match=r"requires blocks of \(8, 1, 1\)"):
        module["mirror"][1, 4](data, data, data, lw.LocalMemory(8))
    with pytest.raises(lw.ArgumentError, match=f"limit .* is {limit}"):
        module["slow_store"][1, limit + 1](data.view(np.int32), 0, 0)
    with pytest.raises(lw.ArgumentError, match=f"is {opencl.properties.max_shared_bytes}"):
        module["mirror"][1, 8](data, data, data, lw.LocalMemory(1 << 30))


def test_a_programs_variables_exist_once_whatever_the_offsets(opencl):
    features = getattr(opencl.backend.driver.device, "opencl_c_features", [])
    if "__opencl_c_program_scope_global_variables" not in [feature.name for feature in features]:
        pytest.skip("the device has no variables at program scope")
    text = "__global int count = 5;\n__kernel void next(__global int *out) { *out = ++count; }"
    kernel = lw.Module(text, "opencl", options="-cl-std=CL3.0 --use_fast_math")["next"]
    out = lw.device_array(3, np.int32)
    for start in range(3):
        kernel[1, 1](out[start:])
    assert list(out) == [6, 7, 8]


def test_a_dropped_module_is_freed():
    module = lw.Module(SOURCE, "opencl")
    module["slow_store"][1, 1](lw.device_array(3, np.int32)[1:], 0, 0)
    program = weakref.ref(module.find(lw.device(), "slow_store").program)
    del module
    gc.collect()
    assert program() is None


@pytest.mark.parametrize("start", [0, 1])
def test_each_item_of_a_narrow_group_runs_once(module, start):
    counts = lw.to_device(np.zeros(5, np.int32))[start:]
    module["count"][2, (1, 3)](counts, 5)
    assert counts[0] == 6


def test_a_kernel_may_have_no_parameters(module, capfd):
    module["greet"][1, 2]()
    lw.synchronize()
    assert capfd.readouterr().out == "hello\n" * 2


def test_a_kernel_may_be_named_like_a_built_in(opencl):
    if opencl.backend.driver.device.platform.name != "Portable Computing Language":
        pytest.skip("other drivers may refuse the name")
    kernel = lw.Module("__kernel void step(__global int *p) { *p += 1; }", "opencl")["step"]
    out = lw.to_device(np.int32([0, 0]))
    kernel[1, 1](out)
    kernel[1, 1](out[1:])
    assert list(out) == [1, 1]


def test_images_are_refused_by_name(module):
    with pytest.raises(lw.CompileError, match="image2d_t picture"):
        module["sample"][1, 1](None)


def test_streams_take_turns_with_the_default_one(module):
    out, one, two = lw.to_device(np.int32([0, 3])), lw.stream(), lw.stream()
    for digit, stream in enumerate([one, 0, two, two, 0, one], 1):
        module["slow_store"][1, 1, stream](out, digit, 3_000_000 // digit)
    done = lw.event()
    done.record(one)
    done.wait(two)
    module["slow_store"][1, 1, two](out, 7, 0)
    assert out[0] == 1234567


def test_a_box_is_copied_within_one_buffer():
    expected = np.arange(600, dtype=np.int16)
    data = lw.to_device(expected)
    for array in (expected, data):
        array[301:541].reshape(2, 4, 30)[:, 1:, 25:] = array[7:207].reshape(2, 10, 10)[:, :3, :5]
    assert np.array_equal(data.copy_to_host(), expected)


def test_boxes_that_a_driver_refuses_are_copied_in_pieces(monkeypatch):
    def fussy(queue, memory, data, origin, host_origin, region, pitches, *rest):
        start = origin[0] + origin[1] * pitches[0]
        if start + (pitches[1] * region[2] or pitches[0] * region[1]) > memory.size:
            refused.append(region)
            cl._cl._enqueue_read_buffer(queue, memory, data, memory.size)  # raises INVALID_VALUE
        return read(queue, memory, data, origin, host_origin, region, pitches, *rest)

    refused, read = [], cl._cl._enqueue_read_buffer_rect
    monkeypatch.setattr(cl._cl, "_enqueue_read_buffer_rect", fussy)
    data = np.arange(512, dtype=np.int32).reshape(8, 8, 8)
    assert np.array_equal(lw.to_device(data)[1::3, 3:, 5:].copy_to_host(), data[1::3, 3:, 5:])
    assert len(refused) > 2


def test_a_fill_far_into_a_buffer(monkeypatch):
    monkeypatch.setattr("lanewise.backends.opencl.queue._FILL_REACH", 64)
    monkeypatch.setattr("lanewise.backends.opencl.queue._SAMPLE_BYTES", 32)
    data = lw.to_device(np.zeros(30, np.int32))
    data[3:28].fill(0x01020304)
    assert list(data) == [0] * 3 + [0x01020304] * 25 + [0] * 2


def test_pinned_memory_is_copied_without_waiting(opencl):
    backend = opencl.backend
    queue, memory = backend.create_queue(), backend.allocate(48)
    first, second = backend.allocate_pinned(256), backend.allocate_pinned(256)
    first.host[:], second.host[:] = range(256), 0
    queue.copy(Place(memory, 0, 4, 16), Place(first, 7, 8, 64), Extent(4, 4, 3))
    queue.copy(Place(second, 1), Place(memory), Extent(48))
    queue.copy(Place(first), Place(second, 1), Extent(48))
    queue.synchronize()
    expected = np.ndarray((3, 4, 4), np.uint8, np.arange(256, dtype=np.uint8), 7, (64, 8, 1))
    assert np.array_equal(first.host[:48], expected.ravel())


def test_files_as_people_save_them(tmp_path):
    folder = tmp_path / "my kernels 核"
    folder.mkdir()
    text = '#include "size.h"\r\n// größe\r\n__kernel void k(__global int *p) { *p = A * (B); }'
    (folder / "k.cl").write_text(text, encoding="utf-8-sig")
    out = lw.to_device(np.int32([0, 0]))
    modules = []
    for size in (3, 4):
        (folder / "size.h").write_text(f"#define A {size}\n")
        modules.append(lw.Module.from_file(folder / "k.cl", options=["-D", "B=1 + 9", "-O3"]))
        modules[-1]["k"][1, 1](out)
        assert out[0] == size * 10
    modules[0]["k"][1, 1](out[1:])  # its wrapper is not built from the header as it is now
    assert out[1] == 30


def test_a_build_error_shows_the_users_line(tmp_path, opencl):
    path = tmp_path / 'odd "name".cl'
    path.write_text("__kernel void k(__global int *p)\n{\n    *p = missing;\n}\n")
    with pytest.raises(lw.CompileError) as caught:
        lw.Module.from_file(path, options=["-DA", "-DB"])["k"][1, 1](None)
    heading, line, caret = str(caught.value).splitlines()[:3]
    assert heading.startswith(f"{path}:3:10: error: ") and "missing" in heading
    assert line.index("missing") == caret.index("^")
    assert opencl.properties.name in str(caught.value)


def test_an_error_follows_line_directives_whether_or_not_the_driver_does():
    text = line_directive("größe.cl") + b'a\n#line 40 "k.py"\nb\nc\n#line 7\nd\n'
    places = [build._follow_line_directives(text, line) for line in (2, 5, 7)]
    assert places == [("größe.cl", 1), ("k.py", 41), ("k.py", 7)]
    with pytest.raises(lw.CompileError, match=r"^k\.py:41:"):
        lw.Module('#line 40 "k.py"\n__kernel void k()\n{ missing; }', "opencl")


def test_a_warm_cache_builds_nothing_from_source(module, monkeypatch):
    data = lw.to_device(np.int32([0, 0, 0]))
    module["slow_store"][1, 1](data[1:], 5, 0)
    expected = module["typed"].parameters
    monkeypatch.setattr(build, "from_source", None)
    again = lw.Module(SOURCE, language="opencl")
    assert again["typed"].parameters == expected
    again["slow_store"][1, 1](data[1:], 6, 0)
    assert data[1] == 56


def test_cuda_code_is_sent_to_the_devices_that_run_it():
    with pytest.raises(lw.Error, match=r"cpu.*cuda"):
        lw.Module("__global__ void k() {}", language="cuda")["k"][1, 1]()


def test_a_broken_platform_does_not_hide_good_ones(monkeypatch):
    def fail():
        cl.Buffer(cl.Context(good[0].get_devices()[:1]), 0, 0)

    good = cl.get_platforms()
    old = types.SimpleNamespace(name="Relic", version="OpenCL 1.1 Mesa")
    broken = type("Platform", (), {"name": "Shaky", "get_devices": fail})
    dated = type("Platform", (), {"name": "Dated", "get_devices": lambda: [old]})
    monkeypatch.setattr(cl, "get_platforms", lambda: [broken, dated, *good])
    monkeypatch.setattr(discovery, "problems", [])
    assert discovery.discover()
    assert "'Shaky' is broken" in discovery.problems[0]
    assert "'Relic' has OpenCL 1.1" in discovery.problems[1]


@pytest.mark.skipif(sys.platform != "linux", reason="drivers are listed in files only on Linux")
def test_no_platform_and_a_driver_that_does_not_load(tmp_path):
    (tmp_path / "gone.icd").write_text("libgone-opencl.so\n")

    def complaint(vendors):
        command = [sys.executable, "-c", "import lanewise; lanewise.device('opencl')"]
        environment = os.environ | {"OCL_ICD_VENDORS": str(vendors)}
        environment.pop("OCL_ICD_FILENAMES", None)
        return subprocess.run(command, env=environment, capture_output=True, text=True).stderr

    assert "no OpenCL platform was found: install" in complaint(tmp_path / "libnothing.so")
    assert "gone.icd cannot be loaded (libgone-opencl.so" in complaint(tmp_path / "gone.icd")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_is_refused_and_exit_is_clean_with_work_in_flight(opencl):
    program = f"""
import os, lanewise as lw
with lw.device({opencl.name!r}):
    kernel, out = lw.Module({SOURCE!r}, "opencl")["slow_store"], lw.device_array(2, "i4")
    kernel[1, 1](out, 1, 1)
    lw.synchronize()
    if not os.fork():
        for action in (lambda: kernel[1, 1](out, 1, 1), out.copy_to_host, lw.stream):
            try:
                action()
            except lw.DeviceError as error:
                print(error, flush=True)
        os._exit(0)
    os.wait()
    kernel[1, 7, lw.stream()](out, 1, 10**6)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("'spawn'")) == (0, 3), done.stderr


def test_the_manuals_code_runs():
    page = (Path(__file__).parents[2] / "docs/opencl.md").read_text()
    exec(page.split("```python\n")[1].split("```")[0], {})
