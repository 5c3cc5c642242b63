"""The clang step: files as people save them, options, headers and errors."""

import codecs

import numpy as np
import pytest

import lanewise as lw
from lanewise.toolchain import frontend
from lanewise.toolchain.frontend import compile_to_ir
from lanewise.toolchain.source import clean

SOURCE = '// 注释\nextern "C" __global__ void k(int *out) {\n    *out = __LINE__;\n}\n'
SAVED = {
    "bom": codecs.BOM_UTF8 + SOURCE.encode(),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "gbk": SOURCE.replace("    ", "\u3000").encode("gbk"),
    "latin-1": SOURCE.replace("注释", "l'été").replace("    ", "\xa0\xa0").encode("latin-1"),
    "pasted": SOURCE.replace("    ", "\xa0\u200b\u2003").encode(),
    "shift-jis": SOURCE.replace("注释", "機能").encode("shift-jis"),
    "utf-16": SOURCE.encode("utf-16"),
}


@pytest.mark.parametrize("kind", SAVED)
def test_files_as_people_save_them(kind):
    assert "store i32 3," in compile_to_ir(SAVED[kind]).ir


def test_cleaning_leaves_literals_comments_and_templates_alone():
    kept = [
        'puts("a\xa0b << <1>> >()"); // \xa0 << <',
        "A<B<C<int>> > x; friend O &operator<< <>(O &, A); int à = 1'000; char c = '\"';",
        'R"x(")\xa0)x"',
    ]
    for text in kept:
        assert clean(text) == text.encode()
    assert clean("k << <n / 2, f(x) >> > (a);") == b"k <<< n / 2, f(x) >>>  (a);"


def test_headers_are_found_beside_the_file_and_reported(tmp_path):
    home, library = tmp_path / '我的 "code"', tmp_path / "a library"
    for folder, name in ((home, "near.h"), (library, "far.h")):
        folder.mkdir()
        (folder / name).write_bytes(codecs.BOM_UTF8 + b"// \xb5\r\n")
    source = '#include "near.h"\n#include <far.h>\n#include <cstdint>\n'
    result = compile_to_ir(source, str(home / "k.cu"), include_dirs=[library])
    assert result.includes == (home / "near.h", library / "far.h")


def test_errors_have_the_users_file_and_line():
    with pytest.raises(lw.CompileError, match=r"^my 文件\.cu:2:\d+: error: .*'missing'"):
        compile_to_ir(
            "__global__ void k(int *x) {\n *x = missing;\n}", "my 文件.cu", options=["-DA"]
        )


@pytest.mark.parametrize(("language", "head"), [("cuda", "__global__"), ("opencl", "__kernel")])
def test_errors_leave_out_our_headers(language, head):
    with pytest.raises(lw.CompileError, match="'max' is ambiguous") as raised:
        compile_to_ir(f"{head} void k(float x) {{ max(1, x); }}", "k", language)
    assert len(str(raised.value).splitlines()) == 3


def test_a_macro_that_explodes_meets_the_memory_limit(monkeypatch):
    monkeypatch.setattr(frontend, "_MEMORY", 200 << 20)
    source = "#define TWICE(x) x x\n" + "TWICE(" * 40 + ";" + ")" * 40
    with pytest.raises(lw.CompileError, match=r"limit of .* memory"):
        compile_to_ir(source)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--magic"], "--magic"), (["-D"], "needs a value"), (["-DA=1\nint b;"], "line break")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(lw.CompileError, match=message):
        compile_to_ir("", options=options)


def test_a_huge_source_is_refused():
    with pytest.raises(lw.CompileError, match="limit of 32 MiB"):
        compile_to_ir(b" " * (33 << 20))


def test_options_and_names_that_the_headers_use_too(cpu):
    source = """#include <cuda_fp16.h>
        typedef unsigned long long uint64_t;
        struct pair { real word; };
        real unannotated(pair p) { return expf(p.word) * T + x; }
        extern "C" __global__ void select(real *out) { assert(false); *out = unannotated({0}); }"""
    options = ["-Dreal=float", "-D", "T=2", "--define-macro=x", "-DNDEBUG", "-default-device"]
    out = np.zeros(1, np.float32)
    lw.Module(source, options=[*options, "--std=c++14", "--use_fast_math"])["select"][1, 1](out)
    assert out[0] == 3


def test_products_are_fused_unless_told_otherwise(cpu):
    source = """extern "C" __global__ void k(float *x) {
        float a = x[0], b = x[1];
        x[0] = __fadd_rn(__fmul_rn(a, a), b), x[1] = x[2] * x[2] + b;
    }"""
    x = np.array([1 + 2**-12, -1, 1 + 2**-12], np.float32)
    lw.Module(source, options=["--fmad=false"])["k"][1, 1](x[:])
    assert x[:2].tolist() == [2**-11, 2**-11]
    x[:2] = x[2], -1
    lw.Module(source)["k"][1, 1](x)
    assert x[0] == 2**-11


def test_the_standard_library_in_a_file_with_host_code(cpu):
    module = lw.Module("""
        #include <cassert>
        #include <cfloat>
        #include <cmath>
        #include <cstdint>
        #include <cuComplex.h>
        #include <cuda/std/complex>
        #include <limits>
        #include <math_constants.h>
        #include <type_traits>
        using namespace std;
        __global__ void k(double *out, int32_t n) {
            static_assert(is_same_v<decltype(sqrt(2.f)), float>);
            static_assert(is_same_v<decltype(pow(2.f, 2.)), double>);
            assert(n > 0);
            cuda::std::complex<double> z(0, n);
            out[0] = std::sqrt(n) + pow(n, 2) + std::abs(-0.5f) + max(n, 1u) + std::isnan(n * 1.f);
            out[1] = numeric_limits<float>::max() == FLT_MAX && M_PI == CUDART_PI;
            out[2] = (z * z / (z + 4.)).imag();
            out[3] = cuCabs(cuCdiv(make_cuDoubleComplex(3e200, 4e200), {0, 1e200}));
        }
        int main() { k<<<1, 1>>>(nullptr, max(1, 2) * rsqrtf(4) + erfinv(0.)); }""")
    out = np.zeros(4)
    module["k"][1, 1](out, 4)
    assert out.tolist() == [22.5, 1, 2, 5]
    with pytest.raises(lw.KernelFault, match=r":15: assertion `n > 0` failed"):
        module["k"][1, 1](out, 0)


def test_what_nvcc_only_warns_of(cuda_c_device):
    module = lw.Module("""
        template <class T, int N> struct Point { T x; __device__ Point(T x = 1) : x(x) {} };
        template <int N> __device__ int exchange(int i) {
            __shared__ Point<int, N> a[N][2], b; static __shared__ Point<int, 2> c;
            #pragma unroll
            a[i][1].x = i, b.x = 10, c.x = 100;
            __syncthreads();
            return [=] { return a[N - 1 - i][1].x + b.x + c.x + int(sizeof a); }();
        }
        extern "C" __global__ void k(int *out) { out[threadIdx.x] = exchange<4>(threadIdx.x); }""")
    out = np.zeros(4, np.int32)
    module["k"][1, 4](out)
    assert (out - 142).tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("term", ["n", "min(n, 1)"])
def test_an_endless_expression_is_refused_before_clang_sees_it(term):
    with pytest.raises(lw.CompileError, match=r"^k\.cu:2: .* 20,000 operators"):
        compile_to_ir("int n;\nint m = " + " + ".join([term] * 30_000) + ";", "k.cu")


def test_long_tables_comments_and_lists_of_macros_are_not_expressions():
    text = (
        "float a[] = {" + "-1e-3 * 2, " * 30_000 + "};" + "// - - -\n#define A (1 << 2)\n" * 30_000
    )
    assert clean(text) == text.encode()


@pytest.mark.parametrize("language", ["cuda", "opencl"])
def test_a_header_is_cleaned_even_if_it_compiles(language, tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real/a.h").write_bytes("// 機能\n#define SEEN\n".encode("shift-jis"))
    source = '#include "a.h"\n#ifndef SEEN\n#warning swallowed\n#endif'
    assert compile_to_ir(source, "link/k", language).warnings == ""


@pytest.mark.parametrize(
    ("header", "feature"),
    [("mma.h", "tensor cores"), ("curand_kernel.h", "cuRAND"), ("cub/cub.cuh", "CUB")],
)
def test_a_left_out_feature_gets_one_line(header, feature):
    with pytest.raises(lw.CompileError, match=rf"\Ak\.cu:2: .*{feature}.* on the cpu device\Z"):
        compile_to_ir(f"\n#include <{header}>", "k.cu")


def test_a_jump_may_pass_an_initializer(cuda_c_device, tmp_path):
    (tmp_path / "pick.h").write_text("""
        template <int A, int B> __device__ int sum() { return A + B; }
        __device__ int pick(int i) {
            switch (i) {
            case 0: const int a = i ? 0 : sum<3, 4>(), *b = &a,  // a comment; with a semicolon
                    c = max(a, 1);
                return *b + c;
            case 1: auto x = i * 2.5f; int2 v = {1, 2}; return x * 2 + v.y;
            default: return -1;
            }
        }""")
    source = """#include "pick.h"
        extern "C" __global__ void k(int *out) {
            if (threadIdx.x == 3) goto done;
            const int size = 2 * 2;
            unsigned i = threadIdx.x, unset;
            int table[size]; table[i] = pick(i);
            out[i] = table[i] + 100 * __LINE__;
        done:;
        }"""
    out = np.zeros(4, np.int32)
    lw.Module(source, filename=str(tmp_path / "k.cu"))["k"][1, 4](out)
    assert out.tolist() == [714, 707, 699, 0]
