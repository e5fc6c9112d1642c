#include "hits/broad_phase.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"

/* Building a tree costs about as much as this many searches without one. */
enum { SEARCHES_WITHOUT_TREE = 32, MIN_BLOCKS = 8, LEAF_BLOCKS = 2 };

/* Well above all that the kernel allows for rounding: metres, and a part of the numbers' size. */
static const double SPARE_METRES = 0.01, SPARE_PART = 1e-4;

typedef struct {
    double low[3], high[3];
} Box;

/* One allocation. A node has a run of blocks, which its children halve; those of node i are
 * 2i + 1 and 2i + 2. */
struct BoundsTree {
    ActorBounds plain, sorted; /* in the order of the records, and in the tree's */
    int *records;              /* of each lane of `sorted` */
    Box *boxes;
};

typedef struct {
    float centre[3];
    int record;
} Item;

static bool is_same_key(SearchKey a, SearchKey b)
{
    return a.other == b.other && a.other_revision == b.other_revision && a.revision == b.revision;
}

/* Its bounds are those of the frame's tree, or empty if there is none for this key. */
static BroadPhase begin(const HistoryFrame *frame, const void *other, uint64_t other_revision)
{
    BoundsCache *cache = &((HistoryFrame *)frame)->bounds;
    SearchKey key = {other, other_revision, cache->revision};
    if (!is_same_key(cache->key, key)) {
        free(cache->tree);
        cache->tree = NULL;
        cache->key = key;
        cache->searches = 0;
    }
    return (BroadPhase){cache->tree ? cache->tree->plain : (ActorBounds){0}, frame, key};
}

BroadPhase broad_phase_between(const HistoryFrame *frame, const HistoryFrame *other, float amount,
                               Arena *scratch)
{
    BroadPhase broad = begin(frame, other, other ? other->bounds.revision : 0);
    if (!broad.bounds.from)
        broad.bounds = actor_bounds_between(frame, other, amount, scratch);
    broad.bounds.amount = amount;
    broad.bounds.spread = 0;
    return broad;
}

BroadPhase broad_phase_as_moved(const HistoryFrame *frame, const World *world, Arena *scratch)
{
    BroadPhase broad = begin(frame, world, world_placements_version(world));
    if (!broad.bounds.from)
        broad.bounds = actor_bounds_as_moved(frame, world, scratch);
    return broad;
}

static void enclose(Box *box, const Box *other)
{
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = other->low[axis] < box->low[axis] ? other->low[axis] : box->low[axis];
        box->high[axis] = other->high[axis] > box->high[axis] ? other->high[axis] : box->high[axis];
    }
}

/* Around all that the kernel could take the actor to reach, at any `amount` and `spread`. */
static Box box_of(const ActorBounds *bounds, int index)
{
    const Bounds *from = &bounds->from[index / LANES],
                 *to = bounds->to ? &bounds->to[index / LANES] : from;
    int lane = index % LANES;
    double reach = (double)from->usual.lane[lane] * from->factor.lane[lane] *
                   (bounds->to ? to->factor.lane[lane] : 1),
           size = 0;
    for (int axis = 0; axis < 3; axis++) {
        reach += 2 * fabs((double)to->position[axis].lane[lane] - from->position[axis].lane[lane]);
        size += fabsf(from->position[axis].lane[lane]);
    }
    reach += SPARE_PART * (reach + size);
    Box box;
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = from->position[axis].lane[lane] - reach;
        box.high[axis] = from->position[axis].lane[lane] + reach;
    }
    return box;
}

static int longest_axis(const Item *items, int count)
{
    int longest = 0;
    float most = 0;
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (int i = 0; i < count; i++) {
            low = MIN(low, items[i].centre[axis]);
            high = MAX(high, items[i].centre[axis]);
        }
        if (high - low > most) {
            most = high - low;
            longest = axis;
        }
    }
    return longest;
}

/* Hoare's selection: puts the `lower` that are least along the axis first. The pivot is drawn at
 * random, since actors often stand in patterns. */
static void split(Item *items, int count, int lower, int axis)
{
    uint64_t dice = 0;
    for (int first = 0, last = count - 1; first < last;) {
        float pivot =
            items[first + (int)(random_bits(&dice) % (unsigned)(last - first))].centre[axis];
        int i = first, j = last;
        while (i <= j) {
            while (items[i].centre[axis] < pivot)
                i++;
            while (items[j].centre[axis] > pivot)
                j--;
            if (i > j)
                break;
            Item moved = items[i];
            items[i++] = items[j];
            items[j--] = moved;
        }
        first = lower >= i ? i : lower > j ? last : first;
        last = lower <= j ? j : last;
    }
}

static void copy_lane(const Bounds *to, int index, const Bounds *from, int record)
{
    Bounds *block = (Bounds *)&to[index / LANES];
    const Bounds *source = &from[record / LANES];
    for (int axis = 0; axis < 3; axis++)
        block->position[axis].lane[index % LANES] = source->position[axis].lane[record % LANES];
    block->usual.lane[index % LANES] = source->usual.lane[record % LANES];
    block->factor.lane[index % LANES] = source->factor.lane[record % LANES];
}

/* Of the blocks from `first` up to `end`, in which there are `count` actors in all. */
static void build_node(BoundsTree *tree, Item *items, int count, int node, int first, int end)
{
    int start = first * LANES, stop = MIN(end * LANES, count), middle = (first + end) / 2;
    Box *box = &tree->boxes[node];
    *box = (Box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    if (end - first > LEAF_BLOCKS) {
        split(items + start, stop - start, middle * LANES - start,
              longest_axis(items + start, stop - start));
        build_node(tree, items, count, 2 * node + 1, first, middle);
        build_node(tree, items, count, 2 * node + 2, middle, end);
        enclose(box, &tree->boxes[2 * node + 1]);
        enclose(box, &tree->boxes[2 * node + 2]);
        return;
    }
    for (int i = start; i < stop; i++) {
        int record = tree->records[i] = items[i].record;
        copy_lane(tree->sorted.from, i, tree->plain.from, record);
        if (tree->plain.to)
            copy_lane(tree->sorted.to, i, tree->plain.to, record);
        Box own = box_of(&tree->plain, record);
        enclose(box, &own);
    }
}

static BoundsTree *tree_new(const ActorBounds *bounds, int count, Arena *scratch)
{
    size_t blocks = (size_t)bounds->block_count, sides = bounds->to ? 2 : 1, nodes = 2 * blocks;
    size_t head = (sizeof(BoundsTree) / sizeof(Row) + 1) * sizeof(Row);
    BoundsTree *tree = memory_new(head + 2 * sides * blocks * sizeof(Bounds) + nodes * sizeof(Box) +
                                  blocks * LANES * sizeof(int));
    Bounds *next = (Bounds *)(void *)((char *)tree + head);
    tree->plain = tree->sorted = *bounds;
    tree->plain.from = memcpy(next, bounds->from, blocks * sizeof(Bounds));
    tree->sorted.from = next + blocks;
    if (bounds->to) {
        tree->plain.to = memcpy(next + 2 * blocks, bounds->to, blocks * sizeof(Bounds));
        tree->sorted.to = next + 3 * blocks;
    }
    tree->boxes = (Box *)(void *)(next + 2 * sides * blocks);
    tree->records = (int *)(void *)(tree->boxes + nodes);

    ArenaMark mark = arena_mark(scratch);
    Item *items = ARENA_TAKE(scratch, Item, count);
    for (int i = 0; i < count; i++) {
        const Row *at = bounds->from[i / LANES].position;
        items[i] = (Item){{at[0].lane[i % LANES], at[1].lane[i % LANES], at[2].lane[i % LANES]}, i};
    }
    build_node(tree, items, count, 0, 0, bounds->block_count);
    arena_rewind(scratch, mark);
    return tree;
}

typedef struct {
    const BoundsTree *tree;
    const CullingKernels *kernels;
    const ActorBounds *asked; /* for its `amount` and `spread` */
    const SphereCast *cast;
    double origin[3], direction[3], radius;
    int *found, count;
} TreeSearch;

/* The slab test, of the cast's line against the box grown by its radius. */
static bool could_touch(const TreeSearch *search, const Box *box)
{
    double enters = 0, leaves = search->cast->length;
    for (int axis = 0; axis < 3; axis++) {
        double low = box->low[axis] - search->radius - search->origin[axis],
               high = box->high[axis] + search->radius - search->origin[axis],
               speed = search->direction[axis];
        if (speed != 0) {
            enters = MAX(enters, (speed > 0 ? low : high) / speed);
            leaves = MIN(leaves, (speed > 0 ? high : low) / speed);
        } else if (low > 0 || high < 0) {
            return false;
        }
    }
    return enters <= leaves;
}

static void search_node(TreeSearch *search, int node, int first, int end)
{
    const BoundsTree *tree = search->tree;
    if (!could_touch(search, &tree->boxes[node]))
        return;
    if (end - first > LEAF_BLOCKS) {
        search_node(search, 2 * node + 1, first, (first + end) / 2);
        search_node(search, 2 * node + 2, (first + end) / 2, end);
        return;
    }
    ActorBounds leaf = {tree->sorted.from + first, tree->sorted.to ? tree->sorted.to + first : NULL,
                        end - first, search->asked->amount, search->asked->spread};
    int *found = search->found + search->count,
        count = search->kernels->near_actors(&leaf, search->cast, found);
    for (int i = 0; i < count; i++)
        found[i] = tree->records[first * LANES + found[i]];
    search->count += count;
}

static int compare_indexes(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

int broad_phase_search(const BroadPhase *broad, const World *world, const SphereCast *cast,
                       int *found)
{
    const CullingKernels *kernels = SIMD_PICK(world->simd, culling_kernels);
    BoundsCache *cache = &((HistoryFrame *)broad->frame)->bounds;
    assert(is_same_key(cache->key, broad->key));
    if (!cache->tree &&
        (broad->bounds.block_count < MIN_BLOCKS || ++cache->searches <= SEARCHES_WITHOUT_TREE))
        return kernels->near_actors(&broad->bounds, cast, found);
    if (!cache->tree)
        cache->tree = tree_new(&broad->bounds, broad->frame->records.count, world_scratch(world));
    DVec3 at = cast->origin, toward = cast->direction;
    double size = cast->radius + fabs(at.x) + fabs(at.y) + fabs(at.z);
    TreeSearch search = {cache->tree,
                         kernels,
                         &broad->bounds,
                         cast,
                         {at.x, at.y, at.z},
                         {toward.x, toward.y, toward.z},
                         cast->radius + SPARE_METRES + SPARE_PART * size,
                         .found = found};
    search_node(&search, 0, 0, broad->bounds.block_count);
    qsort(found, (size_t)search.count, sizeof *found, compare_indexes);
    return search.count;
}
