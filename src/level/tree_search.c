/* Boxes are tested in floats, and grown by enough that rounding only ever lets more through. So what
 * is found is decided by the triangles' own tests. */
#include "base/memory.h"
#include "level/tree_node.h"

enum { STACK_SIZE = MAX_TREE_DEPTH * (TREE_WIDTH - 1) + 1 };

/* In place of zero in a direction, so that no product is a NaN. */
static const double LEAST_STEP = 1e-20;

typedef int32_t Mask4 __attribute__((vector_size(16)));

static inline Float4 splat(double x)
{
    return (Float4){(float)x, (float)x, (float)x, (float)x};
}

static inline Float4 choose(Mask4 mask, Float4 a, Float4 b)
{
    return (Float4)((mask & (Mask4)a) | (~mask & (Mask4)b));
}

void level_tree_search(const LevelTree *tree, const LevelBox *box, TreeVisitor *visit,
                       void *context)
{
    double slack = tree->slack;
    const Float4 low[] = {splat(box->low.x - slack), splat(box->low.y - slack),
                          splat(box->low.z - slack)};
    const Float4 high[] = {splat(box->high.x + slack), splat(box->high.y + slack),
                           splat(box->high.z + slack)};
    int32_t stack[STACK_SIZE];
    stack[0] = 0;
    for (int depth = 1; depth > 0;) {
        const TreeNode *node = &tree->nodes[stack[--depth]];
        const Float4 *lows = node->planes[0], *highs = node->planes[1];
        Mask4 touches = (lows[0] < high[0]) & (lows[1] < high[1]) & (lows[2] < high[2]) &
                        (highs[0] > low[0]) & (highs[1] > low[1]) & (highs[2] > low[2]);
        for (int lane = 0; lane < TREE_WIDTH; lane++) {
            if (touches[lane] && node->counts[lane])
                visit(context, tree->triangles + node->first[lane], node->counts[lane]);
            else if (touches[lane])
                stack[depth++] = node->first[lane];
        }
    }
}

/* A cast from where it enters the tree's bounds, since floats would lose a far origin. */
typedef struct {
    Float4 leading[3], trailing[3], inverse[3]; /* the box's faces, and 1 / direction */
    int sides[3];                               /* the planes that it reaches first */
    double start;
} Slabs;

static bool prepare_slabs(const LevelTree *tree, const BoxCast *cast, Slabs *slabs)
{
    const double centre[] = {cast->centre.x, cast->centre.y, cast->centre.z};
    const double way[] = {cast->direction.x, cast->direction.y, cast->direction.z};
    const double low[] = {tree->bounds.low.x, tree->bounds.low.y, tree->bounds.low.z};
    const double high[] = {tree->bounds.high.x, tree->bounds.high.y, tree->bounds.high.z};
    double half[] = {cast->half_size.x, cast->half_size.y, cast->half_size.z};
    double slack = tree->slack + 1e-6 * (half[0] + half[1] + half[2]);
    double start = 0, end = cast->length;
    for (int axis = 0; axis < 3; axis++) {
        int side = slabs->sides[axis] = way[axis] < 0;
        double inverse = (side ? -1 : 1) / MAX(fabs(way[axis]), LEAST_STEP);
        half[axis] = (half[axis] + slack) * (side ? -1 : 1);
        start = MAX(start, ((side ? high : low)[axis] - half[axis] - centre[axis]) * inverse);
        end = MIN(end, ((side ? low : high)[axis] + half[axis] - centre[axis]) * inverse);
        slabs->inverse[axis] = splat(inverse);
    }
    if (!(start <= end))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        slabs->leading[axis] = splat(centre[axis] + way[axis] * start + half[axis]);
        slabs->trailing[axis] = splat(centre[axis] + way[axis] * start - half[axis]);
    }
    slabs->start = start;
    return true;
}

typedef struct {
    float entry;
    int32_t first, count;
} Pending;

/* Puts the children that are met on the stack, the nearest last. Returns how many. */
static int push_children(const TreeNode *node, const Slabs *slabs, float length, Pending *top)
{
    Float4 entry = splat(0), leave = splat(length);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        int side = slabs->sides[axis];
        Float4 in = (node->planes[side][axis] - slabs->leading[axis]) * slabs->inverse[axis];
        Float4 out = (node->planes[!side][axis] - slabs->trailing[axis]) * slabs->inverse[axis];
        entry = choose(in > entry, in, entry);
        leave = choose(out < leave, out, leave);
    }
    Mask4 meets = entry <= leave;
    int count = 0;
    for (int lane = 0; lane < TREE_WIDTH; lane++) {
        if (!meets[lane])
            continue;
        int at = count++;
        for (; at > 0 && top[at - 1].entry < entry[lane]; at--)
            top[at] = top[at - 1];
        top[at] = (Pending){entry[lane], node->first[lane], node->counts[lane]};
    }
    return count;
}

void level_tree_cast(const LevelTree *tree, const BoxCast *cast, TreeVisitor *visit, void *context)
{
    Slabs slabs;
    if (!prepare_slabs(tree, cast, &slabs))
        return;
    float length = (float)(cast->length - slabs.start);
    Pending stack[STACK_SIZE];
    stack[0] = (Pending){0};
    for (int depth = 1; depth > 0;) {
        Pending next = stack[--depth];
        if (next.entry > length)
            continue;
        if (next.count)
            length = (float)(visit(context, tree->triangles + next.first, next.count) - slabs.start);
        else
            depth += push_children(&tree->nodes[next.first], &slabs, length, stack + depth);
    }
}
