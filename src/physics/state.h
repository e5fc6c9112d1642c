/* An actor's physics state, and what can be done to it between steps.
 *
 * It is a run of floats: the placement it was last simulated at, each collider, then each body with
 * its particles. From a new row come the results, RESULT_FLOATS each, and then the model-space
 * positions of the particles without a joint. Last is its hair, as in hair/hair.h. Points are
 * relative to that placement's position, along the world's axes, so they keep their precision far
 * from the origin.
 */
#pragma once
#include "physics/physics.h"

enum {
    STATE_ORIGIN = 0,
    STATE_FACING = 3,
    STATE_SWEEPS = 7, /* one of SWEEPS_* */
    STATE_COLLIDERS = 8,
};

/* Which of the stored colliders and pins the next step may move on from. */
enum { SWEEPS_NONE, SWEEPS_ATTACHED, SWEEPS_ALL };

/* A point, then three directions. */
enum { COLLIDER_VECTORS = 4, COLLIDER_FLOATS = 3 * COLLIDER_VECTORS };

enum {
    BODY_STARTED = 0,   /* 0 makes the next step put it at rest in the animated pose */
    BODY_STILL = 1,     /* seconds that it has not moved for */
    BODY_WAKE_HASH = 2, /* of what acted on it when it was last awake */
    BODY_FAILED = 3,    /* 1 after a step that gave a value that is not finite */
    BODY_PIN = 4,
    BODY_FLOATS = 7,
};

enum {
    PARTICLE_POSITION = 0,
    PARTICLE_PREVIOUS = 3, /* a substep ago */
    PARTICLE_ANIMATED = 6, /* where the last tick's pose had it */
    PARTICLE_SLIP = 9,     /* from where friction is holding it */
    PARTICLE_FLOATS = 12,
};

/* A body that has been still this long sleeps, until anything that acts on it changes. */
#define SLEEP_SECONDS 0.5f
/* Metres a second below which it counts as still. */
#define STILL_SPEED 1e-3f

static inline int particle_offset(const Body *body, int particle)
{
    return body->offset + BODY_FLOATS + PARTICLE_FLOATS * particle;
}

/* A body whose centre is a joint has that joint's frame next: a point, then three axes. */
enum { CENTRE_VECTORS = 4 };

static inline int body_centre_offset(const Body *body)
{
    return particle_offset(body, body->particle_count);
}

static inline int body_end_offset(const Body *body)
{
    return body_centre_offset(body) + (body->centre >= 0 ? 3 * CENTRE_VECTORS : 0);
}

/* Part of physics_prepare: sets the offsets, the numbers of rows and the list of results. */
void physics_lay_out(Arena *arena, Physics *physics);

static inline const float *physics_results(const Physics *physics, const Row *state)
{
    return (const float *)(state + physics->motion_rows);
}

/* Puts results into a local pose. */
void physics_apply(const Physics *physics, const float *results, const bool *groups, Row *pose);

/* Where a particle without a joint is, in model space. */
Vec3 physics_tip(const Body *body, const Row *state, int particle);

bool physics_is_asleep(const Body *body, const Row *state);
bool physics_has_failed(const Body *body, const Row *state);

/* Makes the next step put the body at rest in the animated pose, and settle it. */
void physics_reset(const Body *body, Row *state);

typedef struct {
    Vec3 velocity;
    Vec3 centre;  /* in world space */
    float radius; /* at which it has faded to nothing; 0 reaches every particle in full */
} Impulse;

void physics_impulse(const Body *body, Row *state, const Impulse *impulse, float substep_seconds);

/* Carries the particles along from one placement to another, so that they feel nothing. */
void physics_teleport(const Physics *physics, Row *state, Placement from, Placement to);

/* The placement that it was last simulated at, which means nothing until it has been stepped. */
Placement physics_placement(const Row *state);
bool physics_has_stepped(const Row *state);

/* Copies the motion of the bodies that both versions have, with the same particles. */
void physics_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state);
