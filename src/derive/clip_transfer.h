/* Plays a clip on another file's copy of its skeleton, matching joints and morphs by name. The two
 * may differ in the nodes above and between their joints, and in the joints' axes. */
#pragma once
#include "model/model.h"

typedef enum {
    SKELETONS_SAME,
    SKELETONS_SAME_AT_REST, /* their joints have other axes, but rest in the same places */
    SKELETONS_ALIKE,        /* the names and hierarchy agree, but the bones have other lengths */
    SKELETONS_DIFFER,
} SkeletonLikeness;

/* Sets `result`, which lives in `arena` and may share the source's keys; for SKELETONS_DIFFER it
 * has only the morphs, and `err` gives the reason. Joints that the model lacks are left out if it
 * has none below them. */
SkeletonLikeness clip_transfer(Arena *arena, const Model *model, const Model *source,
                               const ModelAnimation *clip, ModelAnimation *result, Error *err);
