#include "graph/sync.h"

#include <string.h>

#include "base/memory.h"

/* The segment between knots that holds `phase`, or that a move in `direction` would enter. */
static int segment_at(const SyncGroup *group, double phase, double direction)
{
    int segment = 0;
    while (segment + 2 < group->knot_count &&
           (direction < 0 ? group->knots[segment + 1] < phase : group->knots[segment + 1] <= phase))
        segment++;
    return segment;
}

double leaf_warp(const SyncGroup *group, const ClipNode *leaf, double phase)
{
    double loops = group->loop ? floor(phase) : 0;
    int i = segment_at(group, phase - loops, 1);
    double part = (phase - loops - group->knots[i]) / (group->knots[i + 1] - group->knots[i]);
    return loops + leaf->knots[i] + (leaf->knots[i + 1] - leaf->knots[i]) * part;
}

/* The part of the cycle's time that one segment takes. */
static double segment_time_fraction(const Tree *tree, const SyncGroup *group,
                                    const NodeWeight *weights, const double *cells, int segment)
{
    double part = 0, whole = 0;
    for (int i = group->first_leaf; i < group->first_leaf + group->leaf_count; i++) {
        const ClipNode *leaf = &tree->leaves[i];
        if (weights[leaf->node].weight == 0 || leaf->duration == 0)
            continue;
        const double *knots = leaf->knots ? leaf->knots : group->knots;
        double seconds =
            weights[leaf->node].weight * leaf->duration / fabs(value_get(&leaf->speed, cells));
        part += seconds * (knots[segment + 1] - knots[segment]);
        whole += seconds;
    }
    return part / whole;
}

double sync_warp_step(const Tree *tree, const SyncGroup *group, const NodeWeight *weights,
                      const double *cells, double phase, double step)
{
    double direction = step < 0 ? -1 : 1, moved = floor(fabs(step)), left = fabs(step) - moved;
    if (group->loop)
        phase -= floor(phase);
    for (int visited = 0; left > 0 && visited <= group->knot_count; visited++) {
        if (phase == (direction > 0)) {
            if (!group->loop)
                return direction * (moved + left);
            phase = direction < 0;
        }
        int i = segment_at(group, phase, direction);
        double edge = group->knots[direction > 0 ? i + 1 : i], room = fabs(edge - phase);
        double cost = segment_time_fraction(tree, group, weights, cells, i) /
                      (group->knots[i + 1] - group->knots[i]);
        if (left < room * cost)
            return direction * (moved + left / cost);
        left -= room * cost;
        moved += room;
        phase = edge;
    }
    return direction * moved;
}

static int count_markers(const SyncGroup *group, const char *name, int end)
{
    int count = 0;
    for (int i = 0; i < end; i++)
        count += strcmp(group->markers[i].name, name) == 0;
    return count;
}

/* A marker's phase, where an index outside the list is in an earlier or later cycle. */
static double marker_phase(const SyncGroup *group, int index)
{
    int wrapped = (index + group->marker_count) % group->marker_count;
    return group->markers[wrapped].at + (double)(index - wrapped) / group->marker_count;
}

static const char *marker_name(const SyncGroup *group, int index)
{
    return group->markers[(index + group->marker_count) % group->marker_count].name;
}

/* Steps from `index` to the nearest marker that `other` has too. There must be one. */
static int shared_marker(const SyncGroup *group, int index, int direction, const SyncGroup *other)
{
    while (!count_markers(other, marker_name(group, index), other->marker_count))
        index += direction;
    return index;
}

/* The marker of `to` that is the same occurrence of the same name as marker `index` of `from`. */
static int twin_marker(const SyncGroup *from, int index, const SyncGroup *to)
{
    const char *name = marker_name(from, index);
    int earlier = count_markers(from, name, (index + from->marker_count) % from->marker_count);
    int twins = count_markers(to, name, to->marker_count), twin = 0;
    while (count_markers(to, name, twin + 1) <= earlier % MAX(twins, 1))
        twin++;
    return twin;
}

typedef struct {
    double start, end;
} PhaseRange;

/* From marker `index` to the next that `other` has too. With `bounded`, the clip's ends stand in
 * for markers beyond them. */
static PhaseRange span_from(const SyncGroup *group, int index, const SyncGroup *other, bool bounded)
{
    PhaseRange span = {marker_phase(group, index),
                       marker_phase(group, shared_marker(group, index + 1, 1, other))};
    return bounded ? (PhaseRange){MAX(span.start, 0), MIN(span.end, 1)} : span;
}

double sync_match_phase(const SyncGroup *from, double phase, const SyncGroup *to)
{
    int passed = 0, shared = 0;
    for (int i = 0; i < from->marker_count; i++) {
        passed += from->markers[i].at <= phase;
        shared += count_markers(to, from->markers[i].name, to->marker_count);
    }
    if (!shared)
        return phase;
    bool once = !from->loop && !to->loop;
    int before = shared_marker(from, passed - 1, -1, to);
    PhaseRange own = span_from(from, before, to, once);
    PhaseRange twin =
        span_from(to, once && before < 0 ? -1 : twin_marker(from, before, to), from, once);
    double part = own.end > own.start ? (phase - own.start) / (own.end - own.start) : 0;
    double matched = twin.start + (twin.end - twin.start) * part;
    return once ? matched : matched - floor(matched);
}
