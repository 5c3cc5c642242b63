"""A program's arguments, streams, signals and status are a native program's."""

import signal
import subprocess

import pytest

PROGRAM = r"""
#include <locale.h>
#include <unistd.h>
int step = 5;  // the C library has a function of this name
__global__ void say(int n) { printf("device %d\n", n); }
__global__ void overrun(int *p) {
    p[threadIdx.x] = 1;
}
__global__ void insist(int n) { assert(n == 1); }
__global__ void spin(volatile int *p) { while (!*p) {} }
__attribute__((noinline)) int deep(int n) { volatile char a[999] = {}; return deep(n + 1) + a[n]; }
int careless() {}
bool texture;
__attribute__((destructor)) void last() { if (texture) puts("last"); }

int main(int argc, char **argv) {
    int *p;
    cudaMallocManaged(&p, 8 * sizeof *p);
    *p = 0;
    switch (argv[1][0]) {
    case 'e':
        for (int i = 0; i < argc; i++) printf("[%s]", argv[i]);
        for (int c; (c = getchar()) != EOF;) putchar(toupper(c));
        fprintf(stderr, "%d %s", step, setlocale(LC_ALL, nullptr));
        atexit([] { puts("bye"); });
        careless();
        texture = true;
        return 42;
    case 'p':
        say<<<1, 1>>>(1);
        puts("launched");
        cudaDeviceSynchronize();
        puts("waited");
        say<<<1, 1>>>(2);
        exit(0);
    case 'o': overrun<<<1, 9>>>(p); break;
    case 'h': overrun<<<1, 1>>>(&argc); break;
    case 'a': insist<<<1, 1>>>(2); break;
    case 'r': say<<<1, dim3(64, 64)>>>(0); break;
    case 'n': return *(int *)(size_t)(argc - 2);
    case 'd': return deep(0);
    case 'b': abort();
    case 'y': for (;;) puts("y");
    case 's':
        *p = 1;
        spin<<<1, 1>>>(p);
        *p = 0;
        write(1, "!", 1);
        spin<<<4, 32>>>(p);
    }
    printf("%s ", cudaGetErrorName(cudaGetLastError()));
    printf("%s ", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("%s", cudaGetErrorName(cudaFree(p)));
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("process")
    (folder / "prog.cu").write_text(PROGRAM)
    return folder


@pytest.fixture
def tmp_path(folder):
    return folder  # so that the program is built once


def test_arguments_streams_and_status(run):
    done = run("prog.cu", "--", "echo", "two words", "--help", "--", "", input="in\n")
    assert done.stdout == "[prog][echo][two words][--help][--][]IN\nbye\nlast\n"
    assert (done.stderr, done.returncode) == ("5 C", 42)


def test_kernels_print_when_the_host_waits(run):
    done = run("prog.cu", "--", "p")
    assert done.stdout == "launched\ndevice 1\nwaited\n"
    assert "cudaDeviceSynchronize" in done.stderr


def test_a_refused_launch_is_named_at_its_line(run):
    done = run("prog.cu", "--", "refused")
    assert done.stdout == "cudaErrorInvalidConfiguration cudaSuccess cudaSuccess"
    line = 1 + PROGRAM[: PROGRAM.index("case 'r'")].count("\n")
    assert f"prog.cu:{line}: " in done.stderr and "more than 1024 threads" in done.stderr


@pytest.mark.parametrize(
    ("mode", "error", "words"),
    [
        ("overrun", "IllegalAddress", ["prog.cu:7: ", "overrun", "thread (8, 0, 0)"]),
        ("host pointer", "IllegalAddress", ["prog.cu:7: "]),
        ("assert", "Assert", ["prog.cu:9: ", "n == 1"]),
    ],
)
def test_a_fault_is_printed_and_sticks_from_the_next_wait(run, mode, error, words):
    done = run("prog.cu", "--", mode)
    assert done.stdout == f"cudaSuccess cudaError{error} cudaError{error}"
    assert all(word in done.stderr for word in words) and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("mode", "number", "word"),
    [("null", signal.SIGSEGV, "null"), ("deep", signal.SIGSEGV, "stack"), ("b", 6, "abort")],
)
def test_a_crash_ends_with_a_message_and_the_signal(run, mode, number, word):
    done = run("prog.cu", "--", mode)
    assert done.returncode == -number and word in done.stderr


@pytest.mark.parametrize(("mode", "number"), [("spin", signal.SIGINT), ("yes", signal.SIGPIPE)])
def test_ctrl_c_and_a_closed_pipe_end_it_quietly(command, folder, mode, number):
    with subprocess.Popen(
        [*command, "prog.cu", "--", mode],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.read(1)
            process.send_signal(number) if mode == "spin" else process.stdout.close()
            assert (process.wait(30), process.stderr.read()) == (-number, b"")
        finally:
            process.kill()
