# mypy: ignore-errors
"""The kernels in Python, as a Numba-CUDA user would write them."""

import math

import numpy as np

import lanewise as lw

f32, u32, u64 = np.float32, np.uint32, np.uint64

PRIME = 998_244_353


@lw.jit
def colour_graph(first_edge, targets, ranks, colours, after, nodes):
    node = lw.grid(1)
    if node >= nodes:
        return
    colour = colours[node]
    if colour < 0:
        taken, highest = u32(0), True
        for edge in range(first_edge[node], first_edge[node + 1]):
            other = targets[edge]
            if colours[other] >= 0:
                taken |= u32(1 << colours[other])
            elif ranks[other] > ranks[node]:
                highest = False
                break
        if highest:
            colour = lw.popc(u32(taken & ~(taken + 1)))
    after[node] = colour


@lw.jit
def rank_sort(keys, out, length):
    row, tid = lw.shared.array(256, f32), lw.threadIdx.x
    if tid < length:
        row[tid] = keys[lw.blockIdx.x, tid]
    lw.syncthreads()
    if tid < length:
        key, rank = row[tid], 0
        for j in range(length):
            if row[j] < key or (row[j] == key and j < tid):
                rank += 1
        out[lw.blockIdx.x, rank] = key


@lw.jit
def integral_rows(image, sums, width):
    piece = lw.shared.array(128, u32)
    tid, y, carry = lw.threadIdx.x, lw.blockIdx.x, 0
    for left in range(0, width, 128):
        x, offset = left + tid, 1
        piece[tid] = image[y, x] if x < width else 0
        lw.syncthreads()
        while offset < 128:
            before = piece[tid - offset] if tid >= offset else 0
            lw.syncthreads()
            piece[tid] += before
            lw.syncthreads()
            offset *= 2
        if x < width:
            sums[y, x] = carry + piece[tid]
        carry += piece[127]
        lw.syncthreads()


@lw.jit
def gray_scott(cells, after, width, height, feed, decay):
    us, vs = lw.shared.array((18, 18), f32), lw.shared.array((18, 18), f32)
    tx, ty = lw.threadIdx.x, lw.threadIdx.y
    x, y = lw.blockIdx.x * 16 + tx - 1, lw.blockIdx.y * 16 + ty - 1
    own = cells[y % height, x % width]
    u, v = own[0], own[1]
    us[ty, tx], vs[ty, tx] = u, v
    lw.syncthreads()
    if 0 < tx < 17 and 0 < ty < 17 and x < width and y < height:
        du = us[ty - 1, tx] + us[ty + 1, tx] + us[ty, tx - 1] + us[ty, tx + 1] - 4 * u
        dv = vs[ty - 1, tx] + vs[ty + 1, tx] + vs[ty, tx - 1] + vs[ty, tx + 1] - 4 * v
        reaction = u * v * v
        after[y, x, 0] = u + 0.16 * du - reaction + feed * (1 - u)
        after[y, x, 1] = v + 0.08 * dv + reaction - (feed + decay) * v


@lw.jit(device=True)
def _upwind(speed, behind, here, ahead):
    return speed * (here - behind if speed > 0 else ahead - here)


@lw.jit
def advect_3d(tracer, u, v, w, after, nx, ny, nz, dt):
    x, y, z = lw.grid(3)
    if x < nx and y < ny and z < nz:
        i, j, k = x + 1, y + 1, z + 1
        here = tracer[k, j, i]
        after[z, y, x] = here - dt * (
            _upwind(u[z, y, x], tracer[k, j, i - 1], here, tracer[k, j, i + 1])
            + _upwind(v[z, y, x], tracer[k, j - 1, i], here, tracer[k, j + 1, i])
            + _upwind(w[z, y, x], tracer[k - 1, j, i], here, tracer[k + 1, j, i])
        )


@lw.jit
def demosaic(raw, rgb, width, height):
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    left, right = x - 1 if x > 0 else 1, x + 1 if x < width - 1 else width - 2
    above, below = y - 1 if y > 0 else 1, y + 1 if y < height - 1 else height - 2
    own, across, down = raw[y, x], raw[y, left] + raw[y, right], raw[above, x] + raw[below, x]
    if x % 2 == y % 2:
        corners = raw[above, left] + raw[above, right] + raw[below, left] + raw[below, right]
        red = own if y % 2 == 0 else corners // 4
        green = (across + down) // 4
        blue = corners // 4 if y % 2 == 0 else own
    else:
        red = (across if y % 2 == 0 else down) // 2
        green = own
        blue = (down if y % 2 == 0 else across) // 2
    rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2] = red, green, blue


@lw.jit(device=True)
def _scramble(h):
    h = u32((h ^ h >> 16) * 0x85EBCA6B)
    h = u32((h ^ h >> 13) * 0xC2B2AE35)
    return h ^ h >> 16


@lw.jit
def min_hash(starts, tokens, seeds, signatures):
    document, which = lw.blockIdx.x, lw.threadIdx.x
    seed, least = seeds[which], u32(0xFFFFFFFF)
    for k in range(starts[document], starts[document + 1]):
        least = min(least, _scramble(tokens[k] ^ seed))
    signatures[document, which] = least


@lw.jit
def mixture_shares(points, gaussians, shares, n, count):
    i, scores = lw.grid(1), lw.local.array(16, f32)
    if i >= n:
        return
    x, y, top, total = points[i, 0], points[i, 1], f32(-1e30), f32(0)
    for k in range(count):
        g = gaussians[k]
        dx, dy = x - g.x, y - g.y
        scores[k] = g.log_weight - 0.5 * (g.xx * dx * dx + g.yy * dy * dy) - g.xy * dx * dy
        top = max(top, scores[k])
    for k in range(count):
        scores[k] = math.exp(scores[k] - top)
        total += scores[k]
    for k in range(count):
        shares[i, k] = scores[k] / total


@lw.jit
def norm_gradient(normalized, scales, gamma, dy, dx, rows, cols):
    lane, row = lw.threadIdx.x, lw.blockIdx.x * lw.blockDim.y + lw.threadIdx.y
    if row >= rows:
        return
    total = along = f32(0)
    for c in range(lane, cols, 32):
        g = dy[row, c] * gamma[c]
        total += g
        along += g * normalized[row, c]
    offset = 16
    while offset > 0:
        total += lw.shfl_xor_sync(0xFFFFFFFF, total, offset)
        along += lw.shfl_xor_sync(0xFFFFFFFF, along, offset)
        offset //= 2
    mean, slope = total / f32(cols), along / f32(cols)
    for c in range(lane, cols, 32):
        dx[row, c] = scales[row] * (dy[row, c] * gamma[c] - mean - slope * normalized[row, c])


@lw.jit
def quantized_matmul(x, w, scales, y, m, n, depth):
    xs, ws = lw.shared.array((32, 32), np.int8), lw.shared.array((32, 36), np.int8)
    sums = lw.local.array(4, np.int32)
    tx, first = lw.threadIdx.x, lw.threadIdx.y * 4
    top, left = lw.blockIdx.y * 32, lw.blockIdx.x * 32
    for r in range(4):
        sums[r] = 0
    for start in range(0, depth, 32):
        k = start + tx
        for r in range(first, first + 4):
            xs[r, tx] = x[top + r, k] if top + r < m and k < depth else 0
            ws[r, tx] = w[left + r, k] if left + r < n and k < depth else 0
        lw.syncthreads()
        for j in range(32):
            weight = ws[tx, j]
            for r in range(4):
                sums[r] += xs[first + r, j] * weight
        lw.syncthreads()
    for r in range(4):
        if top + first + r < m and left + tx < n:
            y[top + first + r, left + tx] = f32(sums[r]) * scales[left + tx]


@lw.jit
def modular_fft(signals, roots, spectra):
    data, tid, row = lw.shared.array(512, u32), lw.threadIdx.x, lw.blockIdx.x
    data[tid], data[tid + 256] = signals[row, tid], signals[row, tid + 256]
    lw.syncthreads()
    span, step = 256, 1
    while span > 0:
        k = tid & (span - 1)
        i = 2 * tid - k
        a, b = data[i], data[i + span]
        data[i] = a + b - PRIME if a + b >= PRIME else a + b
        data[i + span] = u64(a + PRIME - b) * roots[k * step] % u64(PRIME)
        lw.syncthreads()
        span, step = span // 2, step * 2
    spectra[row, tid], spectra[row, tid + 256] = data[tid], data[tid + 256]


@lw.jit
def boris_push(particles, field, after, n, cells, magnetic, dt):
    t = 0.5 * dt * magnetic
    s = 2 * t / (1 + t * t)
    for i in range(lw.grid(1), n, lw.gridsize(1)):
        x, vx, vy = particles[i, 0], particles[i, 1], particles[i, 2]
        cell = int(x)
        past = x - f32(cell)
        kick = 0.5 * dt * ((1 - past) * field[cell] + past * field[cell + 1])
        halfway = vx + kick + t * vy
        vy -= s * halfway
        vx = halfway + t * vy + kick
        x += dt * vx
        if x < 0:
            x += f32(cells)
        elif x >= f32(cells):
            x -= f32(cells)
        after[i, 0], after[i, 1], after[i, 2] = x, vx, vy


@lw.jit
def hough_lines(edges, normals, votes, width, height, angles, reach):
    x, y = lw.grid(2)
    if x < width and y < height and edges[y, x]:
        for a in range(angles):
            offset = round(f32(x) * normals[a, 0] + f32(y) * normals[a, 1])
            lw.atomic.add(votes, (a, reach + offset), 1)


@lw.jit
def viterbi(transitions, emissions, symbols, origins, scores, states, length):
    previous = lw.shared.array(64, f32)
    state, sequence, score = lw.threadIdx.x, lw.blockIdx.x, f32(0)
    for t in range(length):
        previous[state] = score
        lw.syncthreads()
        best, origin = f32(-1e30), 0
        for source in range(states):
            candidate = previous[source] + transitions[source, state]
            if candidate > best:
                best, origin = candidate, source
        score = best + emissions[symbols[sequence, t], state]
        origins[sequence, t, state] = origin
        lw.syncthreads()
    scores[sequence, state] = score
