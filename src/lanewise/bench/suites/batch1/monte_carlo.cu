// Counts random points inside the unit circle; each thread has its own xorshift generator.
__device__ float next_uniform(unsigned *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return (*state >> 8) * (1.0f / 16777216.0f);
}

extern "C" __global__ void monte_carlo(unsigned *hits, int samples)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = (i + 1) * 2654435761u, inside = 0;
    for (int s = 0; s < samples; s++) {
        float x = next_uniform(&state);
        float y = next_uniform(&state);
        if (x * x + y * y <= 1.0f)
            inside++;
    }
    atomicAdd(hits, inside);
}
