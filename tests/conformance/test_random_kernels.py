"""A few seeds; `random_kernels/__init__.py` says how to run thousands."""

import sys

import pytest
from conformance.random_kernels.program import generate


@pytest.mark.skipif(sys.platform != "linux", reason="the oracle is built as an ELF library")
@pytest.mark.parametrize("seed", range(24))
def test_agrees_with_host_code(cuda_c_device, seed):
    pytest.importorskip("ziglang")
    from conformance.random_kernels.oracle import check

    check(generate(seed))
