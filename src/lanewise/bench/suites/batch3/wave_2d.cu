// One leapfrog step of the wave equation, fourth order in space. Threads at the tile's edges also
// load its halo. The field is zero outside the grid.
#define WIDE 32
#define HIGH 8
#define HALO 2

extern "C" __global__ void wave_2d(const double *before, const double *now, double *next,
                                   int nx, int ny, double courant)
{
    __shared__ double tile[HIGH + 2 * HALO][WIDE + 2 * HALO];

    int tx = threadIdx.x, ty = threadIdx.y;
    int x = blockIdx.x * WIDE + tx, y = blockIdx.y * HIGH + ty, i = y * nx + x;
    int col = tx + HALO, row = ty + HALO;
    bool inside = x < nx && y < ny;
    tile[row][col] = inside ? now[i] : 0.0;
    if (tx < HALO) {
        tile[row][tx] = inside && x >= HALO ? now[i - HALO] : 0.0;
        tile[row][col + WIDE] = inside && x + WIDE < nx ? now[i + WIDE] : 0.0;
    }
    if (ty < HALO) {
        tile[ty][col] = inside && y >= HALO ? now[i - HALO * nx] : 0.0;
        tile[row + HIGH][col] = inside && y + HIGH < ny ? now[i + HIGH * nx] : 0.0;
    }
    __syncthreads();

    if (inside) {
        double one = tile[row][col - 1] + tile[row][col + 1]
                   + tile[row - 1][col] + tile[row + 1][col];
        double two = tile[row][col - 2] + tile[row][col + 2]
                   + tile[row - 2][col] + tile[row + 2][col];
        double curvature = -5.0 * tile[row][col] + 4.0 / 3.0 * one - 1.0 / 12.0 * two;
        next[i] = 2.0 * tile[row][col] - before[i] + courant * curvature;
    }
}
