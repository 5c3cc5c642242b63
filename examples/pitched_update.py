"""Lets heat spread over a plate whose rows are padded, so that each starts on an aligned address.

A Python kernel indexes a pitched array like any other.
"""

import numpy as np

import lanewise as lw


@lw.jit
def spread(old, new):
    y, x = lw.grid(2)
    if 0 < y < old.shape[0] - 1 and 0 < x < old.shape[1] - 1:
        new[y, x] = 0.25 * (old[y - 1, x] + old[y + 1, x] + old[y, x - 1] + old[y, x + 1])


plate = np.zeros((200, 301), np.float32)
plate[0] = 100  # one edge is kept hot
old, new = lw.to_device(plate, pitched=True), lw.to_device(plate, pitched=True)

for _ in range(50):
    spread.forall(old.shape)(old, new)
    old, new = new, old
    plate[1:-1, 1:-1] = (
        plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
    ) / 4

assert np.allclose(old.copy_to_host(), plate)
print(f"rows of {plate.strides[0]} bytes lie {old.pitch} apart on {old.device}")
