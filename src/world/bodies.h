/* Commands to actors' chains, cloth and hair, and to the weather that acts on them. */
#pragma once
#include "character/physics_set.h"
#include "world/hair.h"

/* A chain, cloth or hair of one actor. */
typedef struct {
    const Body *body; /* NULL for hair */
    Row *state;
    HairPart hair;
} LiveBody;

bool actor_find_body(const Actor *actor, const char *part, LiveBody *found, Error *err);

/* `part` is NULL for all of the actor's. */
typedef struct {
    const char *part;
    const double *velocity;          /* metres a second, in world space */
    const double *position, *radius; /* both NULL to reach every particle */
} ImpulseRequest;

bool actor_impulse(Actor *actor, const ImpulseRequest *request, Error *err);

/* In the next physics step, the part starts again from the animated pose, and settles. */
bool actor_reset_physics(Actor *actor, const char *part, Error *err);

enum { LOGGED_COMMANDS = 16 };

/* The last impulses and resets of an actor's cosmetic parts, for clients that run those themselves.
 * It is not state. A command that a resimulation repeats is logged once. */
struct PartCommandLog {
    uint64_t count;
    struct {
        int64_t tick;
        PartCommand command;
    } ring[LOGGED_COMMANDS];
};

/* Each particle's position in world space, in `scratch`. */
Vec3 *actor_body_points(const Actor *actor, LiveBody live, Arena *scratch);

/* Members that are NULL are left as they are. */
typedef struct {
    const double *gravity, *wind; /* x, y, z */
    const double *gusts, *time_scale;
} WeatherChange;

bool world_change_weather(World *world, const WeatherChange *change, Error *err);
