"""How `ray_scene` is laid out. It is one long array of texels of four words. ray_trace.wgsl has the same numbers.

The header is a texel (frame of the last change, number of trees, 0, 0), and then the address of each tree.

A tree is a texel (origin, cells to a metre) that puts it in a grid of 65,536 cells a side, and then its nodes, the
root first. A node has a texel for each of its two children: the box in cells, as three words of two halves, and a
link. A link is the distance to the child in texels, shifted by two bits that say what the child is.

A mesh is a tree whose leaves are its triangles, which follow the nodes. A triangle has a texel for each corner
(position in cells, second uv), and then another for each (normal, u, v, colour).

The world's trees have instances for leaves. An instance is three rows of the matrix from the world to its mesh's
cells; (link to the mesh's root, material, flags, entity); nine floats of factors; and the frame in which it last moved.
"""

ROW_SHIFT = 12
WIDTH, MOST_ROWS = 1 << ROW_SHIFT, 8192
NODE, TRIANGLE, INSTANCE, NOTHING = range(4)
NODE_TEXELS, TRIANGLE_TEXELS, INSTANCE_TEXELS = 2, 6, 7
MOST_TREES = 4
MOST_DEPTH = 24
"""Of any tree, so that a ray's stack holds the way through two."""
FIRST_CELL, LAST_CELL = 2, 65533

SURFACE, CASTER, BLENDED, SOLID, IN_WORLD = (1 << bit for bit in range(5))
"""An instance's flags. No ray passes what is `SOLID`. The mesh of one that is `IN_WORLD` has been placed
by its joints."""


def tree_texels(leaves: int) -> int:
    return 1 + NODE_TEXELS * max(leaves - 1, 1)


def mesh_texels(triangles: int) -> int:
    return tree_texels(triangles) + TRIANGLE_TEXELS * triangles
