// One generation of Conway's Life on a torus.
__kernel void game_of_life(__global const uchar *cells, __global uchar *next, int width, int height)
{
    int i = get_global_id(0);
    if (i >= width * height)
        return;

    int x = i % width, y = i / width;
    uint alive = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0)
                alive += cells[(y + dy + height) % height * width + (x + dx + width) % width];
    next[i] = alive == 3 || (alive == 2 && cells[i]);
}
