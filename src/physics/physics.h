/* Chains of joints that swing: damped Verlet particles, written back as bone rotations. */
#pragma once
#include "graph/params.h"
#include "pose/kernels.h"

/* A sphere. */
typedef struct {
    int joint;   /* -1 for the actor's origin */
    Vec3 offset; /* metres along the joint's axes */
    Value radius;
} Collider;

typedef enum {
    CHAIN_STIFFNESS,
    CHAIN_DAMPING,
    CHAIN_GRAVITY,
    CHAIN_RADIUS,
    CHAIN_SETTINGS
} ChainSetting;

/* A joint and all below it, with a particle on each. */
typedef struct {
    int root, count;
    Value at_root[CHAIN_SETTINGS], at_tip[CHAIN_SETTINGS];
    const int *colliders;
    int collider_count;
    double settle; /* seconds */
    /* Derived by physics_prepare. */
    int first_particle;
    const float *along; /* for each particle: 0 on the first bone, 1 on the last */
} Chain;

/* A character's physics. Immutable. */
typedef struct {
    const Skeleton *skeleton;
    const Chain *chains;
    const Collider *colliders;
    Names chain_names, collider_names;
    /* Derived by physics_prepare. */
    int particle_count;
    int state_rows;
    const bool *groups; /* those that the simulation reads */
} Physics;

/* An actor's physics state is `state_rows` rows of floats: the spot it was last simulated at, each
 * collider's centre, and each particle. Points are relative to that spot, along the world's axes,
 * so they keep their precision far from the origin. */
enum { STATE_ORIGIN = 0, STATE_COLLIDERS = 3 };
enum {
    PARTICLE_POSITION = 0,
    PARTICLE_PREVIOUS = 3, /* a substep ago */
    PARTICLE_ANIMATED = 6, /* where the last tick's pose had it */
    PARTICLE_ROTATION = 9, /* the result: the joint's local rotation */
    PARTICLE_FLOATS = 13,
};

static inline int particle_offset(const Physics *physics, int particle)
{
    return STATE_COLLIDERS + 3 * physics->collider_names.count + PARTICLE_FLOATS * particle;
}

/* The substeps that fall in one tick. */
typedef struct {
    int count;
    float seconds;        /* of each */
    float first, spacing; /* when they end, as parts of the tick */
    float left_over;      /* the part of a substep between the last and the end of the tick */
    Vec3 gravity;
    bool starting; /* begin at rest in the animated pose, and settle */
} Substeps;

typedef struct {
    Row *state;
    const double *cells;
    Placement placement;
} PhysicsActor;

typedef struct {
    /* Steps `count` actors, whose animated poses are in the lanes of `poses`. Uses those up. */
    void (*step)(const Physics *physics, const PhysicsActor *actors, int count, PoseBatch poses,
                 const Substeps *substeps, Arena *scratch);
} PhysicsKernels;

SIMD_DECLARE(PhysicsKernels, physics_kernels);

/* Completes the definitions. `chains` is the array that `physics` points to. */
void physics_prepare(Arena *arena, Physics *physics, Chain *chains);

Substeps physics_substeps(int64_t tick, double tick_rate, double physics_rate, Vec3 gravity);

/* Puts the simulated rotations into a local pose. */
void physics_apply(const Physics *physics, const Row *state, const bool *groups, Row *pose);

/* Carries the particles along from one placement to another, so that they feel nothing. */
void physics_teleport(const Physics *physics, Row *state, Placement from, Placement to);

/* Copies the motion of the chains that both versions have, with the same joints. */
void physics_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state);
