/* Synchronisation by markers: maps a sync group's phase to its clips, and to another group. */
#pragma once
#include "base/memory.h"
#include "graph/state.h"

double leaf_warp(const SyncGroup *group, const ClipNode *leaf, double phase);

/* A leaf's own phase when its group is at `phase`. For a loop both count whole cycles, and so may
 * lie outside 0 to 1. */
static inline double leaf_phase(const SyncGroup *group, const ClipNode *leaf, double phase)
{
    if (leaf->knots)
        phase = leaf_warp(group, leaf, phase);
    return leaf->reversed ? 1 - phase : phase;
}

/* The same for a phase from 0 to 1, as a time within its clip. */
static inline float leaf_time(const SyncGroup *group, const ClipNode *leaf, double phase)
{
    phase = leaf_phase(group, leaf, phase);
    if (leaf->knots && group->loop && (phase < -1e-9 || phase > 1 + 1e-9))
        phase -= floor(phase);
    return (float)(phase * leaf->duration);
}

/* Where in its clip a leaf is posed. A tick ago, that may be beyond either end of a loop. */
static inline float leaf_shown_time(const SyncGroup *group, const ClipNode *leaf,
                                    const Clock *clock, bool tick_ago)
{
    double phase = CLAMP(clock->phase, 0, 1);
    float time = leaf_time(group, leaf, phase);
    if (!tick_ago)
        return time;
    double advance = leaf_phase(group, leaf, phase) - leaf_phase(group, leaf, phase - clock->step);
    return (float)(time - advance * leaf->duration);
}

/* The advance of a group with knots, given the `step` it would make without them. Each segment
 * between markers lasts the weighted mean of its lengths in the clips. */
double sync_warp_step(const Tree *tree, const SyncGroup *group, const NodeWeight *weights,
                      const double *cells, double phase, double step);

/* The phase of `to` that matches `phase` of `from`: by their common markers, else the same. */
double sync_match_phase(const SyncGroup *from, double phase, const SyncGroup *to);
