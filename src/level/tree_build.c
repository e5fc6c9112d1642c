/* Triangles are sorted along a Morton curve, and split where their keys first differ (Lauterbach et
 * al., 2009). A few bits of a key tell the triangle's size, which keeps a large floor from swelling
 * the boxes of the small things on it (Vinkler et al., 2017). */
#include <assert.h>
#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "level/tree_node.h"
#include "level/triangle.h"

enum { AXIS_BITS = 20, BITS_BETWEEN_SIZES = 3, SIZE_BITS = 4 };

typedef struct {
    Vec3 low, high;
} Box;

typedef struct {
    uint64_t key;
    int32_t index;
} Entry;

typedef struct {
    int first, count;
} Range;

typedef struct {
    const Entry *entries;
    const TreeTriangle *triangles;
    TreeNode *nodes; /* NULL while they are only counted */
    int node_count;
} Builder;

static const Box EMPTY = {{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};

static void box_add(Box *box, Vec3 low, Vec3 high)
{
    for (int axis = 0; axis < 3; axis++) {
        box->low.raw[axis] = MIN(box->low.raw[axis], low.raw[axis]);
        box->high.raw[axis] = MAX(box->high.raw[axis], high.raw[axis]);
    }
}

static Box box_of(const Vec3 corners[3])
{
    Box box = {corners[0], corners[0]};
    box_add(&box, corners[1], corners[1]);
    box_add(&box, corners[2], corners[2]);
    return box;
}

static double longest_side(const Box *box)
{
    DVec3 size = point_sub(point_of(box->high), point_of(box->low));
    return MAX(size.x, MAX(size.y, size.z));
}

static double largest_coordinate(const Box *box)
{
    float largest = 0;
    for (int axis = 0; axis < 3; axis++)
        largest = MAX(largest, MAX(-box->low.raw[axis], box->high.raw[axis]));
    return largest;
}

/* Otherwise its normal would come from rounding alone. */
static bool has_width(const Vec3 corners[3], const Box *box)
{
    DVec3 start = point_of(corners[0]);
    DVec3 area =
        point_cross(point_sub(point_of(corners[1]), start), point_sub(point_of(corners[2]), start));
    double least = FLT_EPSILON * largest_coordinate(box) * longest_side(box);
    return point_dot(area, area) > least * least;
}

/* Puts two zeroes after each of the low 21 bits. */
static uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 32) & 0x1f00000000ffff;
    bits = (bits | bits << 16) & 0x1f0000ff0000ff;
    bits = (bits | bits << 8) & 0x100f00f00f00f00f;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
    return (bits | bits << 2) & 0x1249249249249249;
}

/* `scale` takes metres to cells, which are cubes. */
static uint64_t key_of(const Box *box, Vec3 origin, double scale)
{
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++) {
        double middle = ((double)box->low.raw[axis] + box->high.raw[axis]) / 2;
        key |= spread((uint32_t)((middle - origin.raw[axis]) * scale)) << axis;
    }
    double cells = longest_side(box) * scale;
    for (int i = 0; i < SIZE_BITS; i++) {
        int finer = AXIS_BITS - i * BITS_BETWEEN_SIZES, below = 3 * finer;
        uint64_t is_large = cells > (double)(1 << (finer - BITS_BETWEEN_SIZES));
        key = (key >> below << 1 | is_large) << below | (key & (((uint64_t)1 << below) - 1));
    }
    return key;
}

/* A stable radix sort. It has an even number of passes, so it ends in `entries`. */
static void sort_entries(Entry *entries, int count)
{
    Entry *spare = memory_new(sizeof(Entry) * (size_t)count), *from = entries, *to = spare;
    for (int shift = 0; shift < 64; shift += 8) {
        int starts[257] = {0};
        for (int i = 0; i < count; i++)
            starts[(from[i].key >> shift & 255) + 1]++;
        for (int i = 1; i < 256; i++)
            starts[i] += starts[i - 1];
        for (int i = 0; i < count; i++)
            to[starts[from[i].key >> shift & 255]++] = from[i];
        Entry *sorted = to;
        to = from;
        from = sorted;
    }
    free(spare);
}

/* How many go in the first part. */
static int find_split(const Entry *entries, int count)
{
    uint64_t differing = entries[0].key ^ entries[count - 1].key;
    if (!differing)
        return count / 2;
    uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(differing));
    int low = 1, high = count - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (entries[middle].key & bit)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Splits the largest part until a node is full. Returns how many there are. */
static int split_range(const Entry *entries, Range range, Range parts[TREE_WIDTH])
{
    int count = 1;
    for (parts[0] = range; count < TREE_WIDTH; count++) {
        Range *largest = parts;
        for (int i = 1; i < count; i++)
            largest = parts[i].count > largest->count ? &parts[i] : largest;
        if (largest->count <= LEAF_SIZE)
            break;
        int kept = find_split(entries + largest->first, largest->count);
        parts[count] = (Range){largest->first + kept, largest->count - kept};
        largest->count = kept;
    }
    return count;
}

static Box add_node(Builder *builder, Range range, int depth)
{
    assert(depth < MAX_TREE_DEPTH);
    int own = builder->node_count++;
    Range parts[TREE_WIDTH];
    int count = split_range(builder->entries, range, parts);
    TreeNode node = {0};
    Box whole = EMPTY;
    for (int lane = 0; lane < TREE_WIDTH; lane++) {
        Box box = EMPTY;
        if (lane < count && parts[lane].count > LEAF_SIZE) {
            node.first[lane] = builder->node_count;
            box = add_node(builder, parts[lane], depth + 1);
        } else if (lane < count && builder->nodes) {
            node.first[lane] = parts[lane].first;
            node.counts[lane] = parts[lane].count;
            for (int i = 0; i < parts[lane].count; i++) {
                Box each = box_of(builder->triangles[parts[lane].first + i].corners);
                box_add(&box, each.low, each.high);
            }
        }
        for (int axis = 0; axis < 3; axis++) {
            node.planes[0][axis][lane] = box.low.raw[axis];
            node.planes[1][axis][lane] = box.high.raw[axis];
        }
        box_add(&whole, box.low, box.high);
    }
    if (builder->nodes)
        builder->nodes[own] = node;
    return whole;
}

LevelTree level_tree_build(Arena *arena, const Vec3 *corners, int triangle_count)
{
    Entry *entries = memory_new(sizeof(Entry) * (size_t)triangle_count);
    Box whole = EMPTY;
    int count = 0;
    for (int i = 0; i < triangle_count; i++) {
        Box box = box_of(corners + 3 * (size_t)i);
        if (has_width(corners + 3 * (size_t)i, &box)) {
            entries[count++].index = i;
            box_add(&whole, box.low, box.high);
        }
    }
    whole = count ? whole : (Box){0};
    double scale = count ? ((1 << AXIS_BITS) - 1) / longest_side(&whole) : 0;
    for (int i = 0; i < count; i++) {
        Box box = box_of(corners + 3 * (size_t)entries[i].index);
        entries[i].key = key_of(&box, whole.low, scale);
    }
    sort_entries(entries, count);
    TreeTriangle *triangles = ARENA_TAKE(arena, TreeTriangle, count);
    for (int i = 0; i < count; i++) {
        triangles[i].index = entries[i].index;
        memcpy(triangles[i].corners, corners + 3 * (size_t)entries[i].index, 3 * sizeof(Vec3));
    }
    Builder counter = {.entries = entries};
    add_node(&counter, (Range){0, count}, 0);
    Builder builder = {entries, triangles, ARENA_TAKE(arena, TreeNode, counter.node_count), 0};
    add_node(&builder, (Range){0, count}, 0);
    free(entries);
    return (LevelTree){builder.nodes,
                       triangles,
                       count,
                       {point_of(whole.low), point_of(whole.high)},
                       8 * FLT_EPSILON * largest_coordinate(&whole) + 1e-6};
}

bool level_tree_is_of(const LevelTree *tree, const Vec3 *corners, int triangle_count)
{
    int count = 0;
    for (int i = 0; i < triangle_count; i++) {
        Box box = box_of(corners + 3 * (size_t)i);
        count += has_width(corners + 3 * (size_t)i, &box);
    }
    for (int i = 0; i < tree->triangle_count; i++) {
        const TreeTriangle *own = &tree->triangles[i];
        if (own->index >= triangle_count ||
            memcmp((const void *)own->corners, corners + 3 * (size_t)own->index,
                   3 * sizeof(Vec3)) != 0)
            return false;
    }
    return count == tree->triangle_count;
}
