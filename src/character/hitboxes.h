/* A character's hitboxes and weapons. Immutable. */
#pragma once
#include "graph/state.h"
#include "math/convex.h"
#include "physics/physics.h"

/* Holds while a state is current and, if `slot` is not -1, that ranged event of its tree is
 * open. */
typedef struct {
    int layer, state, slot;
} Activation;

typedef struct {
    const Activation *items;
    int count;
} Activations;

typedef struct {
    Collider shape;
    Names tags;
    /* It is on while `enabled` is not 0, an activation of each list that has any holds, and none of
     * `except` does. */
    Value enabled;
    Activations states, during, except;
    float overhang;   /* as shape_overhang gives it, or infinity if that is live */
    int switch_index; /* among those that can be off, or -1 */
} Hitbox;

typedef struct {
    Collider shape;
    Names against; /* tags; none means any hitbox */
    Names events;  /* of its own actor, each of which begins a swing */
    Activations during;
    Names holder_events; /* the same, of an actor that it is attached to */
    Value enabled, friendly_fire;
    const int *levels; /* that block it, in order */
    int level_count;
    int max_targets; /* in one swing */
    size_t offset;   /* of its Swing within the actor's */
} Weapon;

enum { SWING_IS_FREE, SWING_HAS_GRAZED, SWING_IS_BLOCKED };

/* What a weapon keeps in its actor's block. No padding, and zero when it is not in use. */
typedef struct {
    int32_t ended; /* its event ran out in this tick, whose motion is still to be swept */
    int32_t touch; /* one of SWING_*: what it has had from the levels */
    int32_t target_count;
    uint32_t targets[]; /* the actors that this swing has hit */
} Swing;

static inline size_t swing_size(const Weapon *weapon)
{
    return sizeof(Swing) + sizeof(uint32_t) * (size_t)weapon->max_targets;
}

/* How far a pose exceeds the usual bounding radius; see history/bounds.h. */
typedef struct {
    float offset;    /* metres further */
    float log_scale; /* at least the logarithm of a factor on the whole */
} BoundsPadding;

/* A joint's greatest offset and scale, in the rest pose and in any clip that is not additive. */
typedef struct {
    int joint;
    float span, scale; /* local */
    float above;       /* its parent's scale in model space */
} JointRange;

typedef struct {
    float usual;              /* bounding radius about the actor's origin; 0 without hitboxes */
    float growth;             /* the most that any of their joints has */
    const JointRange *ranges; /* of the joints that carry a hitbox, and their ancestors */
    int range_count;
    const BoundsPadding *added; /* for each clip; zero unless it is additive */
    bool varies;                /* a pose can exceed the usual, even without one from the pool */
} HitboxBounds;

typedef struct {
    const Hitbox *items;
    const Weapon *weapons;
    Names names, weapon_names;
    Value team; /* 0 for none */
    /* Derived by hitboxes_prepare and bounds_prepare. */
    const bool *groups, *weapon_groups; /* of the joints that they are on */
    const float *rest_scales;           /* of each joint's X axis, in model space */
    const int *live_cells;              /* that the shapes' sizes and offsets are read from */
    int live_cell_count, switch_count;
    size_t swings_size;
    HitboxBounds bounds;
} Hitboxes;

bool activations_hold(Activations activations, const Graph *graph, const GraphState *state);
bool hitbox_is_on(const Hitbox *hitbox, const Graph *graph, const GraphState *state);

/* Whether it has one of `tags`, or there are none. */
bool hitbox_has_tag(const Hitbox *hitbox, const Names *tags);
