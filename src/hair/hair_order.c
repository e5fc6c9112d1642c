/* The order of a head's strands, and which are near to each other.
 *
 * They are the nodes of a k-d tree, level by level, so any start of the order is spread evenly and
 * is itself a tree to search. Ties are broken by index, since qsort's own differ between systems.
 */
#include <string.h>

#include "base/memory.h"
#include "hair/hair_parts.h"

enum { AXES = 6, DEEPEST = 64 };

/* Keys that have yet to be made a subtree, and the link that will point to it. */
typedef struct {
    int first, count;
    int *link;
} KeyRange;

static int compare_keys(const void *left, const void *right)
{
    const StrandKey *a = left, *b = right;
    float x = a->at[a->axis], y = b->at[a->axis];
    return x < y ? -1 : x > y ? 1 : a->index - b->index;
}

static void sort_along_widest(StrandKey *keys, int count)
{
    int widest = 0;
    float most = 0;
    for (int axis = 0; axis < AXES; axis++) {
        float low = keys[0].at[axis], high = low;
        for (int i = 1; i < count; i++) {
            low = MIN(low, keys[i].at[axis]);
            high = MAX(high, keys[i].at[axis]);
        }
        widest = high - low > most ? axis : widest;
        most = MAX(most, high - low);
    }
    for (int i = 0; i < count; i++)
        keys[i].axis = widest;
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
}

void hair_order_keys(StrandKey *keys, int count)
{
    StrandKey *loose =
        memcpy(memory_new(sizeof *keys * (size_t)count), keys, sizeof *keys * (size_t)count);
    KeyRange *spans = memory_new(sizeof *spans * (size_t)count);
    int root, queued = 0;
    spans[queued++] = (KeyRange){0, count, &root};
    for (int level = 0, end; level < count; level = end) {
        end = queued;
        for (int i = level; i < end; i++) {
            sort_along_widest(loose + spans[i].first, spans[i].count);
            keys[i] = loose[spans[i].first + spans[i].count / 2];
            *spans[i].link = i;
        }
        /* All the low sides go before the high ones, so that half a level is even too. */
        for (int side = 0; side < 2; side++) {
            for (int i = level; i < end; i++) {
                int low = spans[i].count / 2, size = side ? spans[i].count - low - 1 : low;
                keys[i].children[side] = -1;
                if (size)
                    spans[queued++] = (KeyRange){spans[i].first + side * (low + 1), size,
                                                 &keys[i].children[side]};
            }
        }
    }
    free(spans);
    free(loose);
}

float hair_key_distance(const StrandKey *a, const StrandKey *b)
{
    float square = 0;
    for (int axis = 0; axis < AXES; axis++)
        square += (a->at[axis] - b->at[axis]) * (a->at[axis] - b->at[axis]);
    return square;
}

static void offer(int strand, float square, int *nearest, float *squares)
{
    for (int i = HAIR_GUIDES - 1; i >= 0 && square < squares[i]; i--) {
        if (i + 1 < HAIR_GUIDES) {
            nearest[i + 1] = nearest[i];
            squares[i + 1] = squares[i];
        }
        nearest[i] = strand;
        squares[i] = square;
    }
}

void hair_find_nearest(const Hair *hair, int strand, int limit, int nearest[HAIR_GUIDES])
{
    float squares[HAIR_GUIDES];
    for (int i = 0; i < HAIR_GUIDES; i++) {
        nearest[i] = strand;
        squares[i] = INFINITY;
    }
    struct {
        int node;
        float least; /* square of a distance within it */
    } waiting[DEEPEST] = {{0, 0}};
    const StrandKey *own = &hair->keys[strand];
    for (int depth = 1; depth--;) {
        int node = waiting[depth].node;
        if (!(waiting[depth].least < squares[HAIR_GUIDES - 1]))
            continue;
        while (node >= 0 && node < limit) {
            const StrandKey *key = &hair->keys[node];
            if (node != strand)
                offer(node, hair_key_distance(own, key), nearest, squares);
            float beyond = own->at[key->axis] - key->at[key->axis];
            waiting[depth].node = key->children[beyond < 0];
            waiting[depth++].least = beyond * beyond;
            node = key->children[beyond >= 0];
        }
    }
}
