// Moves particles under gravity; they bounce off the floor.
struct Particle {
    float x, y, z;
    float vx, vy, vz;
    float age;
};

extern "C" __global__ void particles(Particle *all, int n, float dt)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    Particle p = all[i];
    p.vy -= 9.81f * dt;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    if (p.y < 0.0f) {
        p.y = -p.y;
        p.vy *= -0.9f;
    }
    p.age += dt;
    all[i] = p;
}
