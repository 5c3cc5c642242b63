import os
import subprocess
import sys

import pytest

import lanewise as lw


def lanewise(*arguments, **environment):
    command = [sys.executable, "-m", "lanewise", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_demo_verifies_its_results(device):
    done = lanewise("demo", LANEWISE_DEVICE=device.name)
    assert (done.returncode, done.stdout.count(" ok ")) == (0, 3), done.stderr


def test_devices_lists_each_kind_or_why_it_is_missing():
    lines = lanewise("devices").stdout.splitlines()
    assert all(any(line.startswith(kind) for line in lines) for kind in ("cpu", "cuda", "opencl"))


def test_a_missing_device_is_an_error_and_no_fallback():
    done = lanewise("demo", LANEWISE_DEVICE="cuda:99")
    assert done.returncode == 1
    assert done.stderr.startswith("lanewise: the device cuda:99 is not available")
    with pytest.raises(lw.DeviceError, match=r"cpu, cuda\[:N\] and opencl"):
        lw.device("gpu")


def test_dump_prints_each_stage(cuda_c_device, tmp_path):
    file = tmp_path / "put.cu"
    file.write_text("__global__ void put(int *a) { a[threadIdx.x] = N; }")
    done = lanewise("dump", file, "-DN=4321", "--device", cuda_c_device)
    stages = done.stdout.split("; ==== put: ")[1:]
    assert stages and all("4321" in stage for stage in stages), done.stderr


def test_importing_the_package_loads_no_compiler_or_driver():
    script = "import sys, lanewise; from lanewise import cache; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numpy", "llvmlite", "cuda", "pyopencl", "rich", "typer"}


@pytest.fixture(scope="module")
def devices():
    """Found before `pytester` starts, which unloads what a test imports; PyOpenCL then aborts."""
    return lw.devices()


def test_the_plugin_runs_a_users_test_on_each_device(devices, pytester):
    pytester.makepyfile("""
        import lanewise as lw
        def test_it(lanewise_device):
            assert lw.to_device([1]).device is lanewise_device
    """)
    pytester.runpytest().assert_outcomes(passed=len(devices))
