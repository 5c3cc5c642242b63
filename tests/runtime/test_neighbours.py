"""The examples that work with other libraries."""

import os
import pickle
import runpy
import signal
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_torch_operator_has_the_right_gradient(cuda_c_device):
    torch = pytest.importorskip("torch")
    if cuda_c_device.kind == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    swish = runpy.run_path(str(EXAMPLES / "torch_op.py"))["swish"]
    x = torch.linspace(-3, 3, 12, dtype=torch.float64, device=cuda_c_device.name).requires_grad_()
    torch.testing.assert_close(swish(x[::2]), torch.nn.functional.silu(x[::2]))
    assert torch.autograd.gradcheck(swish, x)
    torch.library.opcheck(swish, (x,))


def test_a_tensor_whose_sign_is_not_in_its_memory_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises(lw.ArgumentError, match="resolve_neg"):
        lw.from_dlpack(torch.tensor([1j]).conj().imag)


def test_the_dask_stencil_survives_a_killed_worker():
    distributed = pytest.importorskip("distributed")
    example = runpy.run_path(str(EXAMPLES / "dask_stencil.py"))
    image = np.random.default_rng(1).random((1000, 1000), np.float32)
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with distributed.Client(**settings, dashboard_address=None) as client:
        halfway = example["blurred"](image, 2).persist()
        distributed.wait(halfway)
        holder = next(worker for worker, keys in client.has_what().items() if keys)
        result = client.compute(
            halfway.map_overlap(example["blur_chunk"], 1, "nearest", meta=image)
        )
        os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
        np.testing.assert_allclose(result.result(120), example["reference"](image, 3), rtol=1e-6)


def test_pickled_kernels_bring_the_source_of_all_that_they_call(cpu, tmp_path):
    """As when a notebook's cell is edited between two tasks for the same worker."""
    file, pickled = tmp_path / "cell.py", []
    for value in (1, 10):
        file.write_text(f"def plain():\n    return {value}\ndef run(a):\n    a[1] = plain()\n")
        pickled.append(pickle.dumps(lw.jit(runpy.run_path(str(file))["run"])))
    file.unlink()
    for value, kernel in zip((1, 10), map(pickle.loads, pickled), strict=True):
        kernel[1, 1](out := np.zeros(2))
        assert out[1] == value
    with pytest.raises(IndexError, match=r"cell\.py:4:"):
        kernel[1, 1](np.zeros(1))
