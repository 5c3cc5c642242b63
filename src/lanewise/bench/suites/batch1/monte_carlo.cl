// Counts random points inside the unit circle; each work-item has its own xorshift generator.
float next_uniform(uint *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return (*state >> 8) * (1.0f / 16777216.0f);
}

__kernel void monte_carlo(__global uint *hits, int samples)
{
    int i = get_global_id(0);
    uint state = (i + 1) * 2654435761u, inside = 0;
    for (int s = 0; s < samples; s++) {
        float x = next_uniform(&state);
        float y = next_uniform(&state);
        if (x * x + y * y <= 1.0f)
            inside++;
    }
    atomic_add(hits, inside);
}
