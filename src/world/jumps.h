/* Detects jumps (discontinuities) in an actor's pose, which physics must not react to and weapons
 * must not sweep.
 *
 * Where the pose has jumped, the last tick's is replaced by the one that the new pose would have
 * had then. So the tick's real motion is still felt, and a jump that is found wrongly does no
 * harm. */
#pragma once
#include "world/poses.h"

static inline bool actor_tracks_jumps(const Actor *actor)
{
    const Attachment *attachment = &actor->rig->attachment;
    return actor->character->tracks_jumps || attachment->parent || attachment->first_child;
}

/* For an actor that tracks jumps, in each tick before its recipe is written. */
void actor_keep_last_pose(Actor *actor);

typedef struct {
    bool in_pose, in_place;
    /* Of an attached actor, whose parent's jump has moved it: within its last placement. */
    Placement shift;
} Jump;

/* These need the actor, and those that it is attached to, to have latched in this tick. */
Jump actor_find_jump(Actor *actor, Arena *scratch);

/* What the actor's pose has moved smoothly from in this tick, without physics. */
PoseInputs actor_pose_before_motion(const Actor *actor, Arena *scratch);

/* Carries its chains, cloth and hair over any jump, once in a tick, before they are stepped. */
void actor_skip_jump(Actor *actor);
