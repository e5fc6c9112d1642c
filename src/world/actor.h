/* Commands to one actor. Lua and the protocol both end here. Whatever takes an Error checks
 * first, and changes nothing if it fails. */
#pragma once
#include "world/actor_table.h"

/* Members that are NULL or empty are left as they are. */
typedef struct {
    const ParamWrite *params;
    int param_count;
    Bytes vars;             /* a datum map */
    const double *position; /* x, y, z */
    const double *rotation; /* x, y, z, w, of any length but 0 */
    bool teleport;
} ActorChange;

bool actor_check_change(const Character *character, const ActorChange *change, Error *err);
bool actor_can_change(const Actor *actor, const ActorChange *change, Error *err);
bool actor_change(Actor *actor, const ActorChange *change, Error *err);

/* The same as actor_change with one param, but quicker. */
bool actor_set_param(Actor *actor, const ParamWrite *write, Error *err);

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
