/* The part of an actor's block that its rigging and its attachment keep. No pointers, no padding.
 */
#pragma once
#include "world/definition.h"

typedef struct {
    /* Actors' ids, or 0. Those attached to one parent are a list. */
    uint32_t parent, first_child, next_sibling;
    int32_t joint;    /* of the parent, or -1 for its origin */
    Placement offset; /* from that joint */
} Attachment;

typedef struct {
    Attachment attachment;
    float latched[]; /* the rigging's latched_size bytes: all of this that a pose depends on */
} RigState;

static inline size_t rig_state_size(const Character *character)
{
    return sizeof(RigState) + character->rigging.latched_size;
}
