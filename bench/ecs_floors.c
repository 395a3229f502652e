/* The floors for bench/ecs.py: the same work as plain loops over plain arrays. */

#include <stdint.h>

void move(float *restrict position, const float *restrict velocity, int64_t count, float dt) {
    for (int64_t i = 0; i < 3 * count; i++) position[i] += velocity[i] * dt;
}

/* Lifts every node, and works out world = parent's world * T R S as three rows of four. Parents come first. */
void propagate(float (*restrict position)[3], const float (*restrict rotation)[4], const float (*restrict scale)[3],
               const int64_t *restrict parent, float (*restrict world)[3][4], int64_t count, float dt) {
    for (int64_t i = 0; i < count; i++) {
        position[i][1] += dt;
        const float x = rotation[i][0], y = rotation[i][1], z = rotation[i][2], w = rotation[i][3], *s = scale[i];
        const float local[3][4] = {
            {(1 - 2 * (y * y + z * z)) * s[0], 2 * (x * y - z * w) * s[1], 2 * (x * z + y * w) * s[2], position[i][0]},
            {2 * (x * y + z * w) * s[0], (1 - 2 * (x * x + z * z)) * s[1], 2 * (y * z - x * w) * s[2], position[i][1]},
            {2 * (x * z - y * w) * s[0], 2 * (y * z + x * w) * s[1], (1 - 2 * (x * x + y * y)) * s[2], position[i][2]},
        };
        static const float identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
        const float (*above)[4] = parent[i] < 0 ? identity : world[parent[i]];
        for (int row = 0; row < 3; row++) {
            const float p = above[row][0], q = above[row][1], r = above[row][2], t = above[row][3];
            for (int column = 0; column < 4; column++)
                world[i][row][column] = p * local[0][column] + q * local[1][column] + r * local[2][column];
            world[i][row][3] += t;
        }
    }
}
