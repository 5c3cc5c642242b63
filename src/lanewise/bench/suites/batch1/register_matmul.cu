// c (m x n) = a (m x k) * b (k x n). A block makes a 64x64 tile, and each thread 4x4 of it.
#define TILE 64
#define DEPTH 16
#define EACH 4

extern "C" __global__ void register_matmul(const float *a, const float *b, float *c,
                                           int m, int n, int k)
{
    __shared__ float a_tile[DEPTH][TILE];
    __shared__ float b_tile[DEPTH][TILE];

    int tx = threadIdx.x, ty = threadIdx.y, tid = ty * 16 + tx;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    float sums[EACH][EACH] = {{0.0f}};

    for (int base = 0; base < k; base += DEPTH) {
        for (int i = tid; i < TILE * DEPTH; i += 256) {
            int row = top + i / DEPTH, inner = base + i % DEPTH;
            a_tile[i % DEPTH][i / DEPTH] = row < m && inner < k ? a[row * k + inner] : 0.0f;
            int col = left + i % TILE;
            inner = base + i / TILE;
            b_tile[i / TILE][i % TILE] = col < n && inner < k ? b[inner * n + col] : 0.0f;
        }
        __syncthreads();
        for (int d = 0; d < DEPTH; d++) {
            float a_part[EACH], b_part[EACH];
#pragma unroll
            for (int i = 0; i < EACH; i++) {
                a_part[i] = a_tile[d][ty * EACH + i];
                b_part[i] = b_tile[d][tx * EACH + i];
            }
#pragma unroll
            for (int i = 0; i < EACH; i++)
#pragma unroll
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += a_part[i] * b_part[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++) {
            int row = top + ty * EACH + i, col = left + tx * EACH + j;
            if (row < m && col < n)
                c[row * n + col] = sums[i][j];
        }
}
