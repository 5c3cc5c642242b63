"""A kernel that asks for too much is an error, and one that is merely odd works."""

import random

import numpy as np
import pytest

import lanewise as lw

RECURSIONS = """
__device__ int deep(int n) { volatile int a[8]; a[n & 7] = n; return n ? deep(n + 1) ^ a[1] : 0; }
__device__ int wide(int n) { volatile int a[100000]; a[n] = n; return n ? wide(n + 1) ^ a[1] : 0; }
__device__ int meets(int n) { __syncthreads(); return n ? meets(n + 1) * 3 + meets(n + 2) : 0; }
template <int (*f)(int)> __global__ void call(int *out) { out[threadIdx.x] = f(1); }
"""
DOUBLING = """template <int N> __device__ __forceinline__ int f(int *out, int x) {
    if constexpr (N == 0) return out[x] + x; else return f<N - 1>(out, f<N - 1>(out, x));
}"""
REFUSED = {
    "local array": (
        "",
        "int a[1 << 28]; a[out[0]] = 1; out[0] = a[out[1]];",
        "the limit is 524288",
    ),
    "shared array": ("", "__shared__ int a[1 << 28]; a[out[0]] = 1; out[0] = a[out[1]];", "limit"),
    "inlining": (DOUBLING, "out[0] = f<40>(out, 0);", "limit of 1,000,000 operations"),
    "nesting": ("", "out[0] = " + "(" * 5000 + "1" + ")" * 5000 + ";", "maximum of 2048"),
    "routine": ("", "*(__bf16 *)out = *(double *)out;", "go through float"),
    "intrinsic": ('__device__ int f(int) __asm__("llvm.x86.sse2.pause");', "*out = f(1);", "pause"),
}


def run(declarations, body):
    source = f"{declarations}\n__global__ void k(int *out) {{ {body} }}"
    lw.Module(source)["k"][1, 1](out := np.zeros(4, np.int32))
    return out


@pytest.mark.parametrize("name", ["deep", "wide", "meets"])
def test_runaway_recursion(cpu, name):
    with pytest.raises(lw.KernelFault, match="recursion is too deep"):
        lw.Module(RECURSIONS)[f"call<{name}>"][2, 32](np.zeros(32, np.int32))


@pytest.mark.parametrize("name", REFUSED)
def test_too_much_is_refused(cpu, name):
    declarations, body, message = REFUSED[name]
    with pytest.raises(lw.Error, match=message):
        run(declarations, body)


def test_oddities(cpu):
    declarations = """
        __device__ char sparse[1 << 30];
        __device__ __attribute__((noinline, optnone)) int unoptimized(int x) { return x + 1; }
        __device__ int halve(int x) { _Complex float z = x; return __real__(z * z / (z + z)); }"""
    body = 'sparse[7] = 9; asm volatile("" ::: "memory"); *out = halve(unoptimized(sparse[7]));'
    assert run(declarations, body)[0] == 5


def test_printf_caps_a_wild_width(cpu, capsys):
    run("", 'printf("%*d", *out + 2000000000, 7);')
    assert capsys.readouterr().out == "7".rjust(99999)


def test_128_bit_division_and_conversions(cpu):
    module = lw.Module("""__global__ void k(__int128 (*rows)[8], double *reals) {
        __int128 *row = rows[threadIdx.x], a = row[0], b = row[1];
        __uint128_t u = a, v = b;
        row[2] = a / b, row[3] = a % b, row[4] = u / v, row[5] = u % v;
        row[6] = __uint128_t(reals[threadIdx.x] = u >> 1), row[7] = float(a / 2);
    }""")
    rng = random.Random(1)
    numbers = [rng.choice([1, -1]) * (rng.getrandbits(rng.randrange(127)) + 1) for _ in range(512)]
    packed = b"".join(number.to_bytes(16, "little", signed=True) for number in numbers)
    rows, reals = np.frombuffer(bytearray(packed), np.uint8).reshape(64, 8, 16), np.zeros(64)
    module["k"][1, 64](rows, reals)
    for a, b, row, real in zip(numbers[::8], numbers[1::8], rows, reals, strict=True):
        quotient, u = abs(a) // abs(b) * (1 if a * b > 0 else -1), a % 2**128
        half = int(np.float32(abs(a) // 2)) * (1 if a > 0 else -1)
        expected = [quotient, a - quotient * b, *divmod(u, b % 2**128), int(float(u >> 1)), half]
        assert [int.from_bytes(x, "little") for x in row[2:]] == [x % 2**128 for x in expected]
        assert real == float(u >> 1)
