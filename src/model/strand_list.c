#include "model/strand_list.h"

#include "base/arena.h"

/* Beyond any real hairstyle in any unit, and small enough to be squared. */
static const float FARTHEST = 1e9f;

bool strands_add(StrandList *strands, Vec3 at, uint32_t flags, Error *err)
{
    if (!(fabsf(at.x) <= FARTHEST && fabsf(at.y) <= FARTHEST && fabsf(at.z) <= FARTHEST))
        return FAIL(err, "a point is not finite, or is further out than %g", FARTHEST);
    if (strands->count == MAX_STRAND_POINTS)
        return FAIL(err, "there are more than %d points", MAX_STRAND_POINTS);
    LIST_PUSH(*strands, (StrandPoint){at, flags});
    return true;
}

/* Edge `i` has the ends 2i, where it comes from, and 2i + 1. */
typedef struct {
    int vertex, number;
} End;

typedef struct {
    const Vec3 *vertices;
    const Edge *edges;
    int *onward; /* for each end: the only other one on its vertex, or -1 */
    bool *used;  /* for each edge */
} Network;

static int compare_ends(const void *left, const void *right)
{
    const End *a = left, *b = right;
    return a->vertex != b->vertex ? a->vertex - b->vertex : a->number - b->number;
}

static int vertex_at(const Network *network, int end)
{
    return end % 2 ? network->edges[end / 2].to : network->edges[end / 2].from;
}

static void pair_ends(const Network *network, int end_count, Arena *scratch)
{
    End *ends = ARENA_TAKE(scratch, End, end_count);
    for (int i = 0; i < end_count; i++) {
        ends[i] = (End){vertex_at(network, i), i};
        network->onward[i] = -1;
    }
    qsort(ends, (size_t)end_count, sizeof *ends, compare_ends);
    for (int first = 0, next = 0; first < end_count; first = next) {
        while (next < end_count && ends[next].vertex == ends[first].vertex)
            next++;
        if (next - first == 2) {
            network->onward[ends[first].number] = ends[first + 1].number;
            network->onward[ends[first + 1].number] = ends[first].number;
        }
    }
}

static bool follow(const Network *network, int end, StrandList *strands, Error *err)
{
    bool added = strands_add(strands, network->vertices[vertex_at(network, end)], STRAND_ROOT, err);
    for (; added && end >= 0 && !network->used[end / 2]; end = network->onward[end ^ 1]) {
        network->used[end / 2] = true;
        added = strands_add(strands, network->vertices[vertex_at(network, end ^ 1)], 0, err);
    }
    return added;
}

bool strands_add_edges(StrandList *strands, const Vec3 *vertices, const Edge *edges, int edge_count,
                       Error *err)
{
    /* A root is best an end that an edge comes from, else any end, else anywhere on a ring. */
    enum { FROM_STARTS, FROM_ENDS, FROM_RINGS };
    Arena scratch = {0};
    Network network = {vertices, edges, ARENA_TAKE(&scratch, int, 2 * edge_count),
                       ARENA_NEW(&scratch, bool, edge_count)};
    pair_ends(&network, 2 * edge_count, &scratch);
    bool added = true;
    for (int round = FROM_STARTS; round <= FROM_RINGS; round++) {
        for (int end = round == FROM_ENDS; added && end < 2 * edge_count; end += 2) {
            if (!network.used[end / 2] && (network.onward[end] < 0 || round == FROM_RINGS))
                added = follow(&network, end, strands, err);
        }
    }
    arena_free(&scratch);
    return added;
}
