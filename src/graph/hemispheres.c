#include "graph/hemispheres.h"

#include <assert.h>

static float sign_toward(Quat q, Quat side)
{
    return quat_dot(q, side) < 0 ? -1 : 1;
}

/* The squared cosine of half the angle, which is the same for q and -q. */
static double closeness(Quat a, Quat b)
{
    double dot = quat_dot(a, b);
    return dot * dot;
}

/* Settles exact ties by the rotation's value, since its place in the list must not. */
static double tie_break(Quat q)
{
    return 1e-9 * closeness(q, (Quat){{0.13f, 0.31f, 0.53f, 0.79f}});
}

/* The entry with the greatest sum of closeness to all of them, in linear time. */
static int most_central(const Quat *rotations, int count, Quat rest)
{
    double moments[4][4] = {0}, best_score = 0;
    for (const Quat *q = rotations; q < rotations + count; q++) {
        for (int i = 0; i < 16; i++)
            moments[i / 4][i % 4] += (double)q->raw[i / 4] * q->raw[i % 4];
    }
    int best = 0;
    for (const Quat *q = rotations; q < rotations + count; q++) {
        double score = 1e-4 * closeness(*q, rest) + tie_break(*q);
        for (int i = 0; i < 16; i++)
            score += moments[i / 4][i % 4] * q->raw[i / 4] * q->raw[i % 4];
        if (score > best_score) {
            best_score = score;
            best = (int)(q - rotations);
        }
    }
    return best;
}

void hemispheres_choose_by_centre(const Quat *rotations, int count, Quat rest, float *signs)
{
    int centre = count <= 2 ? 0 : most_central(rotations, count, rest);
    for (int i = 0; i < count; i++)
        signs[i] = sign_toward(rotations[i], rotations[centre]);
}

void hemispheres_choose_on_line(const Quat *rotations, int count, float *signs)
{
    signs[0] = 1;
    for (int i = 1, last = 0; i < count; i++) {
        signs[i] = signs[last] * sign_toward(rotations[i], rotations[last]);
        last = quat_is_zero(rotations[i]) ? last : i;
    }
}

/* tan^2 of half the angle, so that several small rotations cost less than one wide one. */
static double link_cost(Quat from, Quat to)
{
    return 1 / (closeness(from, to) + 1e-6) - 0.999 + tie_break(from);
}

/* Grows a tree from the centre, in which each entry takes the side of its parent. Shortest paths
 * would part two entries that lie together on the far side, and the lightest tree would part a ring
 * anywhere. So this is the Prim-Dijkstra compromise (Alpert et al., 1995). */
void hemispheres_choose_by_links(const Quat *rotations, const uint64_t *neighbours, int count,
                                 Quat rest, float *signs)
{
    assert(count <= MAX_LINKED_ENTRIES);
    const double dijkstra = 0.9, detour = 1e8;
    double distances[MAX_LINKED_ENTRIES];
    for (int i = 0; i < count; i++) {
        distances[i] = INFINITY;
        signs[i] = 1;
    }
    int from = most_central(rotations, count, rest);
    distances[from] = 0;
    for (uint64_t done = 0; from >= 0;) {
        done |= UINT64_C(1) << from;
        int nearest = -1;
        for (int to = 0; to < count; to++) {
            if (done >> to & 1 || quat_is_zero(rotations[to]))
                continue;
            /* A detour joins what an absent entry has cut off. */
            double distance = dijkstra * distances[from] +
                              link_cost(rotations[from], rotations[to]) +
                              (!neighbours || neighbours[from] >> to & 1 ? 0 : detour);
            if (distance < distances[to]) {
                distances[to] = distance;
                signs[to] = signs[from] * sign_toward(rotations[to], rotations[from]);
            }
            nearest = nearest < 0 || distances[to] < distances[nearest] ? to : nearest;
        }
        from = nearest;
    }
}
