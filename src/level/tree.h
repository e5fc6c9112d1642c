/* A bounding volume hierarchy of triangles, with four children to a node. Immutable once built. */
#pragma once
#include <stdint.h>

#include "base/arena.h"
#include "level/box.h"

typedef struct {
    Vec3 corners[3];
    int32_t index; /* its place in what the tree was built from */
} TreeTriangle;

typedef struct TreeNode TreeNode;

typedef struct {
    const TreeNode *nodes;
    const TreeTriangle *triangles;
    int triangle_count;
    LevelBox bounds;
    double slack; /* metres that cover the rounding of floats within those */
} LevelTree;

/* Takes three finite corners for each triangle, and time linear in them. Leaves out triangles that
 * are no wider than rounding. What the tree points to lives in `arena`. */
LevelTree level_tree_build(Arena *arena, const Vec3 *corners, int triangle_count);

/* Whether those would give this tree. */
bool level_tree_is_of(const LevelTree *tree, const Vec3 *corners, int triangle_count);

/* A box about `centre` that moves along a unit direction. */
typedef struct {
    DVec3 centre, half_size, direction;
    double length;
} BoxCast;

/* Is given the triangles of a leaf. Returns the length beyond which no more are wanted. */
typedef double TreeVisitor(void *context, const TreeTriangle *triangles, int count);

/* Each visits at least every triangle whose own box is touched. The first goes roughly from near to
 * far, and the second stops only at a negative length. */
void level_tree_cast(const LevelTree *tree, const BoxCast *cast, TreeVisitor *visit, void *context);
void level_tree_search(const LevelTree *tree, const LevelBox *box, TreeVisitor *visit,
                       void *context);

/* The same as the last, from near `point` to far from it. */
void level_tree_search_near(const LevelTree *tree, const LevelBox *box, DVec3 point,
                            TreeVisitor *visit, void *context);
