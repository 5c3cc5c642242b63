// Casts a ray per pixel at a list of spheres, and shades the nearest hit.
struct Sphere {
    float x, y, z, radius, albedo;
};

extern "C" __global__ void ray_spheres(const Sphere *spheres, int count, float *image,
                                       int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float u = (x - 0.5f * width) / width, v = (y - 0.5f * height) / width;
    float dz = rsqrtf(u * u + v * v + 1.0f), dx = u * dz, dy = v * dz;
    float nearest = 1e30f;
    int hit = -1;
    for (int s = 0; s < count; s++) {
        Sphere ball = spheres[s];
        float along = ball.x * dx + ball.y * dy + ball.z * dz;
        float away = ball.x * ball.x + ball.y * ball.y + ball.z * ball.z - along * along;
        if (away > ball.radius * ball.radius)
            continue;
        float t = along - sqrtf(ball.radius * ball.radius - away);
        if (t > 0.0f && t < nearest) {
            nearest = t;
            hit = s;
        }
    }
    float shade = 0.0f;
    if (hit >= 0) {
        Sphere ball = spheres[hit];
        float facing = (ball.z - nearest * dz + ball.y - nearest * dy) / ball.radius;
        shade = ball.albedo * (0.1f + 0.6f * fmaxf(facing, 0.0f));
    }
    image[y * width + x] = shade;
}
