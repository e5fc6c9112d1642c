/* Boxes are tested in floats, and grown by enough that rounding only ever lets more through. So
 * what is found is decided by the triangles' own tests. */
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

typedef struct {
    Float4 low[3], high[3];
} WideBox;

static inline WideBox widen(const LevelBox *box, double slack)
{
    return (WideBox){
        {splat(box->low.x - slack), splat(box->low.y - slack), splat(box->low.z - slack)},
        {splat(box->high.x + slack), splat(box->high.y + slack), splat(box->high.z + slack)}};
}

static inline Mask4 children_touching(const TreeNode *node, const WideBox *box)
{
    const Float4 *lows = node->planes[0], *highs = node->planes[1];
    return (lows[0] < box->high[0]) & (lows[1] < box->high[1]) & (lows[2] < box->high[2]) &
           (highs[0] > box->low[0]) & (highs[1] > box->low[1]) & (highs[2] > box->low[2]);
}

void level_tree_search(const LevelTree *tree, const LevelBox *box, TreeVisitor *visit,
                       void *context)
{
    const WideBox wanted = widen(box, tree->slack);
    int32_t stack[STACK_SIZE];
    stack[0] = 0;
    for (int depth = 1; depth > 0;) {
        const TreeNode *node = &tree->nodes[stack[--depth]];
        Mask4 touches = children_touching(node, &wanted);
        for (int lane = 0; lane < TREE_WIDTH; lane++) {
            if (!touches[lane])
                continue;
            if (!node->counts[lane])
                stack[depth++] = node->first[lane];
            else if (visit(context, tree->triangles + node->first[lane], node->counts[lane]) < 0)
                return;
        }
    }
}

typedef struct {
    float entry;
    int32_t first, count;
} Pending;

/* Puts the children that are met on the stack, the nearest last. Returns how many. */
static inline int push_children(const TreeNode *node, Mask4 meets, Float4 entry, Pending *top)
{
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

void level_tree_search_near(const LevelTree *tree, const LevelBox *box, DVec3 point,
                            TreeVisitor *visit, void *context)
{
    const WideBox wanted = widen(box, tree->slack), from = widen(&(LevelBox){point, point}, 0);
    float square = INFINITY;
    Pending stack[STACK_SIZE];
    stack[0] = (Pending){0};
    for (int depth = 1; depth > 0;) {
        Pending next = stack[--depth];
        if (next.entry > square)
            continue;
        if (next.count) {
            double length = visit(context, tree->triangles + next.first, next.count);
            length = length * (1 + 1e-6) + tree->slack;
            square = (float)(length * length);
            continue;
        }
        const TreeNode *node = &tree->nodes[next.first];
        Float4 squares = splat(0);
        for (int axis = 0; axis < 3; axis++) {
            Float4 below = node->planes[0][axis] - from.low[axis];
            Float4 above = from.low[axis] - node->planes[1][axis];
            Float4 outside = choose(below > 0, below, choose(above > 0, above, splat(0)));
            squares += outside * outside;
        }
        depth += push_children(node, children_touching(node, &wanted), squares, stack + depth);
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

static int push_met(const TreeNode *node, const Slabs *slabs, float length, Pending *top)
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
    return push_children(node, entry <= leave, entry, top);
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
            length =
                (float)(visit(context, tree->triangles + next.first, next.count) - slabs.start);
        else
            depth += push_met(&tree->nodes[next.first], &slabs, length, stack + depth);
    }
}
