"""The CUDA runtime API and the OpenCL host API, through programs that check themselves."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
RECORDED = sorted((ROOT.parent / "shared" / "programs").glob("*.out")) or sorted(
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
