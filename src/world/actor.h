/* Finding and changing actors. Lua and the protocol both end here. Whatever takes an Error checks
 * first, and changes nothing if it fails. */
#pragma once
#include "world/world.h"

/* Positions further out than this have no precision left to animate with. */
#define FARTHEST_POSITION 1e9

enum { MAX_NAME_LENGTH = 255 };

/* Of actors that follow one another. */
enum { MAX_DEPENDENCY_DEPTH = 64 };

/* Members that are NULL or empty are left as they are. */
typedef struct {
    const ParamWrite *params;
    int param_count;
    Bytes vars;             /* a datum map */
    const double *position; /* x, y, z */
    const double *rotation; /* x, y, z, w, of any length but 0 */
    bool teleport;
} ActorChange;

const Character *world_find_character(const World *world, const char *name, Error *err);

/* Also finds an actor that has not started. NULL if there is none. */
Actor *world_actor_named(const World *world, const char *name);
Actor *world_actor_with_id(const World *world, uint32_t id);

/* A started actor, or NULL and an error with the nearest name. */
Actor *world_find_actor(const World *world, const char *name, Error *err);

/* `name` may be NULL. If `deferred`, as from Lua, the actor starts in the next step 5 of a tick. */
Actor *world_spawn(World *world, const Character *character, const char *name,
                   const ActorChange *initial, bool deferred, Error *err);
void world_despawn(World *world, Actor *actor, bool deferred);

/* Carries out the deferred spawns and despawns. */
void world_settle_roster(World *world);

bool actor_check_change(const Character *character, const ActorChange *change, Error *err);
bool actor_can_change(const Actor *actor, const ActorChange *change, Error *err);
bool actor_change(Actor *actor, const ActorChange *change, Error *err);

/* Moves it unchecked, with all that is attached to it. */
void actor_place(Actor *actor, Placement placement, bool teleport);

typedef struct {
    const char *state, *layer; /* the layer may be NULL */
    const char *curve;         /* "linear", "inertial" or NULL */
    const double *fade, *time; /* seconds, or NULL */
    bool restart;
} GoRequest;

bool actor_go(Actor *actor, const GoRequest *request, Error *err);

typedef struct {
    Actor *leader;                    /* NULL to stop following */
    const char *layer, *leader_layer; /* NULL for the first */
    const double *fade;               /* about how long falling into step takes, or NULL */
} FollowRequest;

bool actor_follow(Actor *actor, const FollowRequest *request, Error *err);

/* Raises a user's event, at once or after `seconds`. `data` is a datum. */
bool actor_emit(Actor *actor, const char *name, Bytes data, Error *err);
bool actor_after(Actor *actor, double seconds, const char *name, Bytes data, Error *err);

/* Checks that a user's name is short, not empty, and UTF-8. */
bool name_check(const char *what, const char *name, Error *err);
