// Boris's step for charged particles on a periodic line, in a grid-stride loop. The electric field
// is interpolated between grid points, and a uniform magnetic field turns the velocity.
typedef struct {
    float x, vx, vy;
} Particle;

__kernel void boris_push(__global const Particle *particles, __global const float *field,
                         __global Particle *after, int n, int cells, float magnetic, float dt)
{
    float t = 0.5f * dt * magnetic, s = 2.0f * t / (1.0f + t * t);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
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
