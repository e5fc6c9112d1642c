/* The part of an actor's block that its rigging and its attachment keep. No pointers, no padding.
 */
#pragma once
#include "character/definition.h"

typedef struct {
    /* Actors' ids, or 0. Those attached to one parent are a list. */
    uint32_t parent, first_child, next_sibling;
    int32_t joint;             /* of the parent, or -1 for its origin */
    Placement offset;          /* from that joint */
    Placement local_placement; /* the two together, in the parent's model space */
} Attachment;

typedef struct {
    Attachment attachment;
    uint32_t teleported; /* 1 from a teleport until the next tick has latched */
    float latched[];     /* the rigging's latched_size bytes: all of this that a pose depends on */
} RigState;

/* An actor's progress in world/latch.c. All zero between ticks, and so not state. */
typedef struct {
    bool due, busy;
    bool needs_placement; /* it is attached, and not yet in its final place */
    bool stepped;         /* its physics has had this tick ahead of the others' */
    int stage;            /* the one being latched */
} LatchProgress;

static inline size_t rig_state_size(const Character *character)
{
    return sizeof(RigState) + character->rigging.latched_size;
}
