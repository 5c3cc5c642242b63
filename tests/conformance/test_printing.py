"""printf from kernels."""

import ctypes

from conformance.launching import each_thread

import lanewise as lw


def test_each_active_thread_prints_a_whole_line(cuda_c_device, capfd):
    body = r"""if (t % 3 == 0)
        printf("%3d|%-4s|%c|%#x|%lld|%.2f|%g|100%%\n",
               i, t & 1 ? "odd" : "even", 'a' + t % 26, i + 1, -(1ll << 40), i * 0.25f, 1e100);"""
    each_thread(body, 39, grid=2)
    lw.synchronize()
    ctypes.CDLL(None).fflush(None)
    expected = [
        f"{i:3}|{'odd' if i % 39 & 1 else 'even':4}|{chr(97 + i % 39 % 26)}|{i + 1:#x}|"
        f"-1099511627776|{i / 4:.2f}|1e+100|100%"
        for i in range(0, 78, 3)
    ]
    assert sorted(capfd.readouterr().out.splitlines()) == expected
