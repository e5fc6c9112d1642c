/* Follows a layer's rotations from one instant to the next, to tell a flip from motion. */
#pragma once
#include "graph/run_context.h"

typedef struct {
    Quat before, after; /* each blended on its own */
    /* As `after`, but every blend goes the way round that it went before. So this is where `before`
     * has moved to, and any difference from `after` is a flip. */
    Quat carried;
    Quat destination; /* where a running fade will leave it; else `before` */
} TrackedRotation;

typedef struct {
    const GraphState *state;
    bool tick_ago; /* with its clocks one tick back */
} Instant;

/* The layer's own pose, before its inertialization offset. `after` has the same sources as
 * `before`, or only the last of them. Returns an entry for each joint, in `scratch`, of which
 * `joints` are set. */
TrackedRotation *track_layer_pose(const GraphRun *run, int layer, Instant before, Instant after,
                                  const bool *joints, Arena *scratch);

/* The pose that the layer makes of those below it, from `before` to the run's own state. */
TrackedRotation *track_layer_result(const GraphRun *run, int index, const GraphState *before,
                                    Arena *scratch);

/* Whether the layer's blend over those below is near enough to a flip, at any of `joints`, to need
 * tracking. */
bool layer_result_is_near_flip(const GraphRun *run, int layer, const bool *joints, Arena *scratch);
