/* Finds a jump between two ticks' poses, and carries physics over it. See pose/look_back.h. */
#pragma once
#include "character/physics_set.h"
#include "character/pose.h"
#include "pose/look_back.h"

/* A weight that changes by more than this in a second has jumped, and so has a clip's time. */
#define MAX_WEIGHT_SPEED 15.0
#define MAX_SCRUB_SPEED 6.0

/* `now` and `latched` are `seconds` after `last`. */
static inline bool pose_has_jumped(const PoseInputs *last, Recipe now, const void *latched,
                                   Recipe earlier, double seconds, Arena *scratch)
{
    const Character *character = last->character;
    JumpLimits limits = {(float)MIN(MAX_WEIGHT_SPEED * seconds, 0.5),
                         (float)(MAX_SCRUB_SPEED * seconds)};
    return stage_list_has_jumped(&character->rigging, last->latched, latched, limits.weight) ||
           recipe_has_jumped(&character->library, last->recipe, now, earlier, limits, scratch);
}

/* From the `last` pose to the one that the new pose has moved smoothly from. It fills in the
 * joints of `jump`. */
void pose_skip_jump(const Physics *physics, Row *state, PoseInputs last, PoseInputs before,
                    PoseJump jump, Arena *scratch);
