// Boris's step for charged particles on a periodic line, in a grid-stride loop. The electric field
// is interpolated between grid points, and a uniform magnetic field turns the velocity.
struct Particle {
    float x, vx, vy;
};

extern "C" __global__ void boris_push(const Particle *particles, const float *field,
                                      Particle *after, int n, int cells, float magnetic, float dt)
{
    float t = 0.5f * dt * magnetic, s = 2.0f * t / (1.0f + t * t);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        Particle p = particles[i];
        int cell = (int)p.x;
        float past = p.x - cell;
        float kick = 0.5f * dt * ((1.0f - past) * field[cell] + past * field[cell + 1]);
        float halfway = p.vx + kick + t * p.vy;
        p.vy -= s * halfway;
        p.vx = halfway + t * p.vy + kick;
        p.x += dt * p.vx;
        if (p.x < 0.0f)
            p.x += cells;
        else if (p.x >= cells)
            p.x -= cells;
        after[i] = p;
    }
}
