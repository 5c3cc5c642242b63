"""The CUDA runtime API and the OpenCL host API, through programs that check themselves."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
RECORDED = sorted(ROOT.parent.glob("shared/programs/*.out")) or sorted(
    (ROOT / "tests" / "conformance" / "recorded").glob("*.out")
)


@pytest.mark.parametrize(
    "program", sorted([*HERE.glob("cuda/*.cu"), *HERE.glob("opencl/*.c")]), ids=lambda p: p.name
)
def test_program_passes_its_own_checks(run, program):
    done = run(program)
    assert (done.stdout, done.returncode) == ("passed\n", 0), done.stderr


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda path: path.stem)
def test_program_prints_what_it_printed_on_a_gpu(run, recorded):
    [source] = recorded.parent.glob(f"{recorded.stem}.c*")
    done = run(source)
    assert (done.stdout, done.returncode) == (recorded.read_text("utf-8"), 0), done.stderr


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dot_product.cu", f"is {sum(i * (i % 7) for i in range(100000))}\n"),
        ("heat.cu", "@@@@@@@"),
        ("primes_opencl.c", "9805 primes"),
    ],
)
def test_example(run, name, expected):
    done = run(ROOT / "examples" / "programs" / name)
    assert expected in done.stdout and done.returncode == 0, done.stderr


def test_every_declared_function_is_implemented():
    from lanewise.programs import bridge, declarations

    assert len(declarations.FUNCTIONS) > 200
    assert all(callable(bridge.implementation(name)) for name in declarations.FUNCTIONS)


def test_every_error_has_a_message_and_every_attribute_a_field():
    from lanewise.programs.cuda import messages, properties
    from lanewise.programs.declarations import ffi

    names = ffi.typeof("cudaError_t").relements
    assert {name.removeprefix("cudaError") for name in names} == messages.MESSAGES.keys()
    values = {n: properties.attribute(n) for n in ffi.typeof("cudaDeviceAttr").relements}
    zero = [name for name, value in values.items() if "Max" in name and not value]
    assert not zero and values["cudaDevAttrMaxBlockDimZ"] == 64


def test_an_opencl_fault_and_an_image_are_reported(run):
    source = r"""#include <CL/cl.h>
        int main() {
            cl_int status;
            cl_device_id device;
            clGetDeviceIDs(0, CL_DEVICE_TYPE_GPU, 1, &device, 0);
            cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
            clCreateImage2D(context, 0, 0, 8, 8, 0, 0, &status);
            const char *text = "kernel void k(global int *p) {\n p[1] = 0; }";
            cl_program program = clCreateProgramWithSource(context, 1, &text, 0, 0);
            clBuildProgram(program, 0, 0, 0, 0, 0);
            cl_kernel kernel = clCreateKernel(program, "k", 0);
            cl_mem buffer = clCreateBuffer(context, 0, 4, 0, 0);
            clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
            cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, 0, 0);
            clEnqueueTask(queue, kernel, 0, 0, 0);
            return status != CL_INVALID_OPERATION || clFinish(queue) != CL_OUT_OF_RESOURCES;
        }"""
    done = run("a.c", files={"a.c": source})
    image, fault = done.stderr.splitlines()
    assert "a.c:7: OpenCL's images" in image and ":2: out-of-bounds" in fault
    assert done.returncode == 0


def test_opencl_says_why_it_refuses_a_call(run):
    source = """#include <CL/cl.h>
        int main() {
            cl_device_id device;
            clGetDeviceIDs(0, CL_DEVICE_TYPE_GPU, 1, &device, 0);
            cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
            cl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);
            const char *text = "kernel void k(int n) {}";
            cl_program program = clCreateProgramWithSource(context, 1, &text, 0, 0);
            clBuildProgram(program, 0, 0, 0, 0, 0);
            clCreateKernel(program, "misspelt", 0);
            cl_kernel kernel = clCreateKernel(program, "k", 0);
            size_t n = 100, group = 64;
            clSetKernelArg(kernel, 0, sizeof n, &n);
            clEnqueueNDRangeKernel(queue, kernel, 1, 0, &n, 0, 0, 0, 0);
            clSetKernelArg(kernel, 0, sizeof(int), &n);
            clEnqueueNDRangeKernel(queue, kernel, 1, 0, &n, &group, 0, 0, 0);
            clEnqueueReadBuffer(queue, clCreateBuffer(context, 0, 4, 0, 0), 1, 0, 8, &n, 0, 0, 0);
        }"""
    lines = run("a.c", files={"a.c": source}).stderr.splitlines()
    reasons = {10: "`misspelt`", 13: "4 bytes, not 8", 14: "`n`", 16: "multiple", 17: "byte 8"}
    for line, (number, reason) in zip(lines, reasons.items(), strict=True):
        assert f"a.c:{number}: " in line and reason in line


@pytest.mark.parametrize("filler", [0, 1], ids=["null", "stale"])
def test_every_function_survives_wrong_arguments(run, filler):
    """Numbers and handles are all `filler`. Pointers are null, or point to zeros."""
    from lanewise.programs.declarations import FUNCTIONS, ffi

    def argument(kind):
        if kind.kind == "struct":
            return f"({kind.cname.removeprefix('struct ')}){{0}}"
        if kind.kind == "pointer" and filler:
            return "memset(zeros, 0, sizeof zeros)"
        return "0" if kind.kind == "function" else str(filler)

    calls = [
        f"{name}({', '.join(map(argument, ffi.typeof(f'{name}_type').args))});"
        for name in FUNCTIONS
        if not name.startswith("__") and "GL" not in name and "Graphics" not in name
    ]
    headers = "".join(f"#include <{h}>\n" for h in ("cuda_runtime.h", "CL/cl.h", "string.h"))
    source = headers + "long zeros[999];\nint main() {\n" + "\n".join(calls) + "\nreturn 7; }"
    done = run("a.c", files={"a.c": source})
    assert done.returncode == 7, done.stderr
