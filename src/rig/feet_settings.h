/* The definition of a `feet` stage, and the order of its inputs. */
#pragma once
#include "rig/leg.h"

/* The stage's inputs, and then each leg's. */
enum { FEET_WEIGHT, FEET_LOCK, FEET_ALIGN, FEET_INPUTS };
enum { LEG_GROUND, LEG_NORMAL, LEG_PLANTED = LEG_NORMAL + 3, LEG_INPUTS };

typedef struct {
    Leg *legs;
    int leg_count;
    int pelvis;                       /* or -1 to leave it be */
    int ground_function;              /* or 0 */
    int height_function;              /* the same, without the work of finding a normal */
    bool on_levels, on_riding_levels; /* it has no function, and the world has such */
    float smooth;                     /* seconds */
    float max_step, max_tilt, lock_height, lock_distance; /* metres and radians */
    const PoseStage *stride; /* the character's, or NULL. Set by feet_follow_stride. */
} Feet;
