"""A kernel as a PyTorch operator with a backward pass, on CPU and GPU tensors alike."""

import math

import torch

import lanewise as lw


@lw.jit
def swish_forward(x, y):
    i = lw.grid(1)
    y[i] = x[i] / (1 + math.exp(-x[i]))


@lw.jit
def swish_backward(x, dy, dx):
    i = lw.grid(1)
    gate = 1 / (1 + math.exp(-x[i]))
    dx[i] = dy[i] * gate * (1 + x[i] * (1 - gate))


def elementwise(kernel, *inputs):
    result = torch.empty_like(inputs[0], memory_format=torch.contiguous_format)
    with lw.device(str(result.device)):  # "cpu" or "cuda:N", in both libraries
        kernel.forall(result.numel())(*(x.reshape(-1) for x in inputs), result.view(-1))
    return result


@torch.library.custom_op("example::swish", mutates_args=())
def swish(x: torch.Tensor) -> torch.Tensor:
    return elementwise(swish_forward, x)


swish.register_autograd(
    lambda ctx, dy: elementwise(swish_backward, *ctx.saved_tensors, dy),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def main():
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        x = torch.randn(5, 7, dtype=torch.float64, device=device, requires_grad=True)
        torch.testing.assert_close(swish(x.T), torch.nn.functional.silu(x.T))
        assert torch.autograd.gradcheck(swish, x)
        print(f"swish and its gradient are right on {device}")


if __name__ == "__main__":
    main()
