/* A character's mover, and its part of an actor's block. */
#pragma once
#include "graph/params.h"
#include "mover/capsule.h"

typedef enum {
    MOVER_VELOCITY_X,
    MOVER_VELOCITY_Z,
    MOVER_ACCELERATION,
    MOVER_AIR_ACCELERATION,
    MOVER_TURN_SPEED,
    MOVER_GRAVITY,
    MOVER_FRICTION,
    MOVER_ENABLED,
    MOVER_SOLID,
    MOVER_INPUTS,
} MoverInput;

typedef enum {
    MOVER_GROUNDED,
    MOVER_LANDED,
    MOVER_SPEED,
    MOVER_ACTUAL_VELOCITY,
    MOVER_OUTPUTS,
} MoverOutput;

typedef struct {
    CapsuleShape shape;
    const Value *inputs; /* by MoverInput */
    const int *outputs;  /* by MoverOutput: the param that it sets, or -1 */
    double smooth;       /* the seconds in which the body follows it up a step */
    Vec3 forward;        /* of the model */
    int lag_cell;        /* which tells a pose stage how far the body is behind, or -1 */
} Mover;

/* No pointers, no padding. Velocities are in the actor's own seconds. */
typedef struct {
    DVec3 wanted;   /* the wanted velocity, as far as it has been reached */
    DVec3 momentum; /* from a launch, a fall or a platform that it has left */
    DVec3 velocity; /* in the last tick, less its platform's */
    DVec3 carried;  /* how far its platform has taken it since its last step */
    DVec3 travel;   /* see actor_travel */
    DVec3 waiting;  /* moves that are left to the next tick */
    DVec3 moved;    /* by moves since the last tick */
    DVec3 normal;   /* this and the next two are its Footing */
    double tread;
    int32_t footing;
    uint32_t flags;    /* of its travel */
    double lag;        /* of the drawn body's height */
    double floor;      /* its height, in a world with no level */
    uint32_t platform; /* a hash of the name of the riding level that it stands on, or 0 */
    Placement platform_was;
    int32_t is_placed; /* it has been put somewhere, which may be inside the level */
    int32_t unused;
} MoverState;
