// Hough's transform: each edge pixel votes for the line through it at every angle.
__kernel void hough_lines(__global const uchar *edges, __global const float2 *normals,
                          __global uint *votes, int width, int height, int angles, int reach)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height || !edges[y * width + x])
        return;

    for (int a = 0; a < angles; a++) {
        int offset = (int)rint(x * normals[a].x + y * normals[a].y);
        atomic_add(&votes[a * 2 * reach + reach + offset], 1u);
    }
}
