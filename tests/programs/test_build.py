"""Command lines, files as people have them, the cache, and programs that cannot be built."""

import codecs
import os
import sys

import pytest

from lanewise.errors import ArgumentError, CompileError
from lanewise.programs.build import build
from lanewise.programs.command_line import parse
from lanewise.toolchain import clang, linker


def test_several_files_in_three_languages(run):
    files = {
        "include/shared.h": 'extern "C" int from_c(void); int from_cuda(int *); int other();',
        "main.cpp": """
            #include <cuda_runtime.h>
            #include <cstdio>
            #include "shared.h"
            int main() {
                int *p;
                cudaMallocManaged(&p, 4);
                int first = from_cuda(p);
                printf("%d %d %d %s", from_c(), first, other(), WORD);
            }""",
        "c.c": """
            #include <cuda_runtime.h>
            int from_c() { int class; cudaGetDeviceCount(&class); return abs(-class); }""",
        "a.cu": """
            extern __device__ int bias;
            extern __managed__ int factor;
            __constant__ int each = 0;
            __device__ int twice(int);
            static __global__ void same(int *p) { *p = twice(bias) + each; }
            int from_cuda(int *p) {
                int half = 21;
                factor = 2;
                cudaMemcpyToSymbol(bias, &half, 4);
                same<<<1, 1>>>(p);
                cudaDeviceSynchronize();
                return *p;
            }""",
        "b.cu": """
            __device__ int bias;
            __managed__ int factor;
            __constant__ int each = 1;
            __device__ int twice(int x) { return factor * x; }
            static __global__ void same(int *p) { bias += each; }
            int other() { int n; same<<<1, 1>>>(0); cudaMemcpyFromSymbol(&n, bias, 4); return n; }
            """,
    }
    options = "-O3 -std=c++11 -arch=sm_75 -rdc=true -o out -I include -lcudart -lm -Xcompiler -Wall"
    done = run("main.cpp", "c.c", "a.cu", "b.cu", '-DWORD="a b"', *options.split(), files=files)
    assert done.stdout == "1 42 22 a b", done.stderr


def test_files_as_people_have_them(run):
    header = "// 核函数 \xa0\r\nvoid go(int *p) { k << <1, 2 >> > (p); }\r\n"
    main = (
        "// caf\xe9\r\n__global__\xa0void k(int *p) {\r\n  p[threadIdx.x] = 1;\r\n}\r\n"
        '#include "头 文件.cuh"\r\n#include "device_launch_parameters.h"\r\n'
        'int main() { int *p; cudaMalloc(&p, 4); k << <1, 1 >> > (p); go(p); printf("%s:%d", '
        "__FILE__, __LINE__); }\r\n"
    )
    main_bytes = codecs.BOM_UTF8 + main.encode().replace("\xe9".encode(), b"\xe9")
    files = {"我的 程序/a;b.cu": main_bytes, "我的 程序/头 文件.cuh": header.encode("gb18030")}
    done = run("我的 程序/a;b.cu", files=files)
    assert done.stdout == "我的 程序/a;b.cu:7", done.stderr
    assert "我的 程序/a;b.cu:3: " in done.stderr


def test_the_standard_library_and_exceptions(run):
    source = """
        #include <bits/stdc++.h>
        using namespace std;
        __global__ void k(float *x) { *x = max(pow(*x, 2), numeric_limits<float>::min()); }
        int main() {
            float *x;
            cudaMallocManaged(&x, 4);
            cin >> *x;
            thread([&] { k<<<1, 1>>>(x); cudaDeviceSynchronize(); }).join();
            try { vector<int>().at(1); } catch (const out_of_range &) { cout << *x; }
        }"""
    done = run("a.cu", files={"a.cu": source}, input="1.5")
    assert done.stdout == "2.25", done.stderr


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(source, *words, name="a.cu"):
        (tmp_path / name).write_text(source)
        return build(parse([name, *words]))

    return make


def test_an_edited_header_rebuilds_and_nothing_else_does(make, tmp_path, monkeypatch):
    def with_header(text):
        (tmp_path / "n.h").write_text(text)
        return make('#include "n.h"\nint main() { return N; }', name="a.c").code

    first, second = with_header("#define N 1"), with_header("#define N 2")
    monkeypatch.setattr(clang, "invoke", None)
    monkeypatch.setattr(linker, "link", None)
    assert with_header("#define N 1") == first != second == with_header("#define N 2")


def test_so_does_a_new_header_that_hides_another(make, tmp_path):
    (tmp_path / "far").mkdir()
    built = set()
    for number, file in enumerate(["far/n.h", "n.h"]):
        (tmp_path / file).write_text(f"#define N {number}")
        built.add(make('#include "n.h"\nint main() { return N; }', "-Ifar", name="a.c").code)
    assert len(built) == 2


def test_c_like_programs_do_not_wait_for_libcxx(run, tmp_path):
    source = """
        struct Owner { int *p = new int[3]{1, 2, 3}; ~Owner() { delete[] p; } };
        int main(int argc, char **) { static Owner a; Owner b; printf("%d", a.p[argc] + b.p[2]); }
        """
    done = run(
        "a.cu",
        files={"a.cu": source},
        env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(tmp_path / "zig")},
    )
    assert (done.stdout, done.stderr) == ("5", "")
    assert not list(tmp_path.glob("zig/o/*/libc++.a"))


@pytest.mark.parametrize(
    ("line", "feature"),
    [
        ("#include <cublas_v2.h>", "cuBLAS"),
        ('#include "cufft.h"', "cuFFT"),
        ("#include <curand_kernel.h>", "cuRAND"),
        ("#include <thrust/device_vector.h>", "Thrust"),
        ("#include <mma.h>", "tensor cores"),
        ("void f() { CUdevice d; cuInit(0); }", "driver API"),
        ('__global__ void k(int *p) { asm("mov.u32 %0, %%laneid;" : "=r"(*p)); }', "inline PTX"),
        ("__global__ void c() {} __global__ void k() { c<<<1, 1>>>(); }", "from device code"),
    ],
)
def test_a_left_out_feature_gets_one_line(make, line, feature):
    with pytest.raises(CompileError, match=rf"\Aa\.cu:2: error: .*{feature}.*\Z"):
        make(f"#include <cuda.h>\n{line}\nint main() {{}}")


def test_so_does_one_that_c_lets_through_to_the_linker(make):
    with pytest.raises(CompileError, match=r"\Aa\.c:2: error: .*driver API.*\Z"):
        make("#include <cuda.h>\nint main() { cuInit(0); }", name="a.c")


@pytest.mark.parametrize(
    ("source", "words", "message"),
    [
        ("\nint main() { return x; }", [], "a.cu:2:.*'x'"),
        ("int f(int); int main() { return f(1); }", [], r"undefined reference to `f\(int\)`"),
        ("#include <helper_cuda.h>", [], "a.cu:1: .* Common folder"),
        ("cuComplex z;", [], "unknown type name 'cuComplex'"),
        ("int main() {}", ["-lnowhere"], "-lnowhere"),
    ],
)
def test_other_errors_name_their_cause(make, source, words, message):
    with pytest.raises(CompileError, match=message):
        make(source, *words)


def test_a_library_of_the_user(run, tmp_path):
    code = clang.run(["-x", "c", "-fPIC", "-c", "-o-", "-"], b"int answer(void) { return 42; }")
    files = {"lib/libmine.so": linker.link({"a.o": code}, options=["-Wl,-soname,libmine.so"])}
    files["a.c"] = "int answer(void); int main() { return answer(); }"
    assert run("a.c", "-L", "lib", "-lmine", files=files).returncode == 42


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "source files"),
        (["absent.cu"], "no file absent.cu"),
        ([__file__], "needs no command"),
        ([sys.executable], "not a .cu"),
        (["-x", "cu", __file__, "100"], "after --"),
        (["-n", "5"], "unknown option -n"),
        (["-I"], "needs a value"),
    ],
)
def test_a_wrong_command_line(words, message):
    with pytest.raises(ArgumentError, match=message):
        parse(words)


def test_device_cuda_hands_the_program_to_nvcc(run, tmp_path):
    nvcc = tmp_path / "bin" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text('#!/bin/sh\necho "$@"\nfor last; do :; done\ncp /bin/sh "$last"\n')
    nvcc.chmod(0o755)
    env = os.environ | {"PATH": f"{nvcc.parent}:{os.environ['PATH']}"}
    words = ["--device", "cuda", "a.cu", "-lcublas", "-O2", "--", "-c", "echo $0; exit 3"]
    done = run(*words, files={"a.cu": ""}, env=env)
    assert (done.stdout, done.returncode) == ("a\n", 3)
    assert done.stderr.startswith("a.cu -l cublas -O 2 -arch=native -o ")


def test_a_program_needs_main(run):
    done = run("a.c", files={"a.c": "int other;"})
    assert done.returncode == 1 and "no main function" in done.stderr
