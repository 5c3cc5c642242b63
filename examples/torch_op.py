"""Two kernels as a PyTorch operator with a backward pass, on CPU and GPU tensors alike.

It works under autograd and `torch.compile`. The kernels use the tensors' own memory.
"""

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


def result_like(x, *others):
    """Also tells `torch.compile` each operator's result, without running it."""
    return x.new_empty(x.shape)


def elementwise(kernel, *inputs):
    result = result_like(*inputs)
    with lw.device(str(result.device)):  # "cpu" or "cuda:N", in both libraries
        kernel.forall(result.numel())(*(x.reshape(-1) for x in inputs), result.view(-1))
    return result


@torch.library.custom_op("example::swish", mutates_args=())
def swish(x: torch.Tensor) -> torch.Tensor:
    return elementwise(swish_forward, x)


# The backward pass is an operator too, since tracing cannot see into a kernel.
@torch.library.custom_op("example::swish_gradient", mutates_args=())
def swish_gradient(x: torch.Tensor, dy: torch.Tensor) -> torch.Tensor:
    return elementwise(swish_backward, x, dy)


swish.register_fake(result_like)
swish_gradient.register_fake(result_like)
swish.register_autograd(
    lambda ctx, dy: swish_gradient(*ctx.saved_tensors, dy),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def main():
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        x = torch.randn(5, 7, dtype=torch.float64, device=device, requires_grad=True)
        torch.testing.assert_close(swish(x.T), torch.nn.functional.silu(x.T))
        assert torch.autograd.gradcheck(swish, x)
        torch.library.opcheck(swish, (x,))
        print(f"swish and its gradient are right on {device}")


if __name__ == "__main__":
    main()
