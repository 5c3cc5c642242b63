"""Two galaxies collide. Kernels move the stars inside OpenGL's vertex buffer.

Dragging turns the camera, and the wheel moves it in and out.
"""

import math

import numpy as np

import lanewise as lw

STARS = 8192
STEP = 0.01
SOFTENING = 0.03**2  # keeps close encounters from flinging stars away


@lw.jit
def attract(stars, velocities):
    """A star is x, y, z and its mass."""
    i = lw.grid(1)
    x, y, z = stars[i, 0], stars[i, 1], stars[i, 2]
    ax = ay = az = lw.float32(0)
    for j in range(stars.shape[0]):
        dx, dy, dz = stars[j, 0] - x, stars[j, 1] - y, stars[j, 2] - z
        squared = dx * dx + dy * dy + dz * dz + SOFTENING
        pull = stars[j, 3] / (squared * math.sqrt(squared))
        ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
    velocities[i, 0] += ax * STEP
    velocities[i, 1] += ay * STEP
    velocities[i, 2] += az * STEP


@lw.jit
def move(stars, velocities):
    i = lw.grid(1)
    for axis in range(3):
        stars[i, axis] += velocities[i, axis] * STEP


def galaxy(seed, count, centre, velocity, tilt):
    """A disc of light stars that circle a heavy one."""
    random = np.random.default_rng(seed)
    radius, angle = 0.06 + 0.5 * random.random(count) ** 1.3, random.uniform(0, math.tau, count)
    outward = np.stack([np.cos(angle), np.zeros(count), np.sin(angle)], axis=1)
    places = outward * radius[:, None] + random.normal(0, 0.006, (count, 3))
    speed = radius / (radius**2 + SOFTENING) ** 0.75 * math.sqrt(0.5)
    motions = np.cross([0, 1, 0], outward) * speed[:, None]
    masses = np.full(count, 0.02 / count)
    places[0], motions[0], masses[0] = 0, 0, 0.5
    cos, sin = math.cos(tilt), math.sin(tilt)
    turn = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    return np.column_stack([places @ turn + centre, masses]), motions @ turn + velocity


if __name__ == "__main__":
    half = STARS // 2
    one = galaxy(1, half, (-0.9, 0, 0.2), (0.2, 0, 0.22), tilt=0.1)
    other = galaxy(2, half, (0.9, 0, -0.2), (-0.2, 0, -0.22), tilt=0.7)
    stars, motions = (np.vstack(pair).astype(np.float32) for pair in zip(one, other, strict=True))
    velocities = lw.to_device(motions)
    camera = lw.Camera(distance=2.8, elevation=0.8, spin=0.05)
    for frame in lw.Scene(STARS, width=960, height=640, glow=True, camera=camera, title="N-body"):
        if frame.index == 0:
            frame.positions[:] = stars
            frame.colors[:half] = 255, 170, 90, 150
            frame.colors[half:] = 100, 160, 255, 150
        attract.forall(STARS)(frame.positions, velocities)
        move.forall(STARS)(frame.positions, velocities)
