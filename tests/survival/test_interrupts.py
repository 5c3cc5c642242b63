"""Ctrl-C ends a kernel that never would, and the device works afterwards."""

import contextlib
import signal
import threading
import time

import numpy as np
import pytest

import lanewise as lw

# Only a thread can end a test that is stuck in native code.
pytestmark = [pytest.mark.timeout(60, method="thread"), pytest.mark.filterwarnings("error")]

ENDLESS = {
    "empty": "for (;;);",
    "counting": "for (unsigned j = 0; j != 1; j += zero + 2) out[1] += j;",
    "long": "float x = out[2]; for (int j = zero; j < 9999999; j++) x = x * x + 1; out[1] = x;",
    "tight": "int x = 0; for (int j = zero; j < 2e9; j++) x = x * 3 + out[j & zero]; out[1] = x;",
    "barriers": "while (!zero) __syncthreads();",
    "shuffles": "for (int x = zero; !x;) x = __shfl_xor_sync(~0u, x, 1);",
    "waiting": "while (!atomicAdd(out + 1, zero));",
    "goto": "if (threadIdx.x) goto b; a: out[1]++; b: out[2]++; if (!zero) goto a;",
    "heap": "while (!zero) free(malloc(4));",
    "recursion": "out[1] = fibonacci(zero + 90);",
}
SOURCE = """
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void short_lived(volatile int *out, int zero) { out[0] = 1; }
""" + "".join(
    f"__global__ void {name}_loop(int *out, int zero) {{ *(volatile int *)out = 1; {body} }}\n"
    for name, body in ENDLESS.items()
)


@lw.jit
def python_loop(out, zero):
    lw.atomic.exch(out, 0, 1)
    while zero == 0:
        lw.atomic.add(out, 1, 1)


@pytest.fixture(scope="module")
def module():
    with lw.device("cpu"):
        return lw.Module(SOURCE)


@pytest.fixture(autouse=True)
def pythons_own_handler():
    """A shell starts background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt(launch):
    """Presses Ctrl-C once the kernel has set out[0]. Returns the seconds that stopping took."""
    out, pressed = np.zeros(3, np.int32), []

    def press():
        while not out[0]:
            time.sleep(0.002)
        pressed.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        launch(out, 0)
    return time.monotonic() - pressed[0]


@pytest.mark.parametrize("name", [*ENDLESS, "python", "checked", "vast grid"])
def test_ctrl_c(cpu, module, name, record_property):
    if name == "vast grid":
        launch = module["short_lived"][(2**31 - 1, 65535), 64]
    else:
        launch = (module[f"{name}_loop"] if name in ENDLESS else python_loop)[10**6, 64]
    with lw.check() if name == "checked" else contextlib.nullcontext():
        record_property("seconds", interrupt(launch))
    out = np.zeros(3, np.int32)
    module["short_lived"][100, 64](out, 0)
    assert out[0] == 1
