/* The layout of a LevelTree, for building and for searching it. */
#pragma once
#include "level/tree.h"

enum { TREE_WIDTH = 4, LEAF_SIZE = 4 };

/* Each level of the tree uses up a bit of a 64-bit key, or halves a run of equal keys. */
enum { MAX_TREE_DEPTH = 64 + 32 };

/* The children's boxes, one in each lane. A spare lane's is inside out, and so meets nothing. */
struct TreeNode {
    Float4 planes[2][3];        /* low and high, for each axis */
    int32_t first[TREE_WIDTH];  /* a node, or a leaf's first triangle */
    int32_t counts[TREE_WIDTH]; /* of a leaf's triangles; 0 for a node */
};
