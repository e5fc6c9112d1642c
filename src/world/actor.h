/* Commands to one actor. Both Lua and the protocol call these. Whatever takes an Error checks
 * first, and changes nothing if it fails. */
#pragma once
#include "world/actor_table.h"
#include "world/transitions.h"

/* Members that are NULL or empty are left as they are. */
typedef struct {
    const ParamWrite *params;
    int param_count;
    Bytes vars;             /* a datum map */
    const double *position; /* x, y, z */
    const double *rotation; /* x, y, z, w, of any length but 0 */
    bool teleport;
    const double *move; /* a displacement in world space, from `position` if there is one */
    const double *time_scale;
    const double *launch; /* a velocity for its mover */
} ActorChange;

/* The first checks the position, rotation and move; the second the params too; and the third that
 * the actor is in a state to take them. */
bool actor_check_placing(const ActorChange *change, Error *err);
bool actor_check_change(const Character *character, const ActorChange *change, Error *err);
bool actor_can_change(const Actor *actor, const ActorChange *change, Error *err);
bool actor_change(Actor *actor, const ActorChange *change, Error *err);

static inline bool graph_check_param(const Graph *graph, int param, const ParamValue *value,
                                     Error *err)
{
    return param_check(&graph->params[param], graph->param_names.items[param], value, err);
}

/* The value has passed that check. */
static inline void actor_write_param(Actor *actor, int param, const ParamValue *value)
{
    param_write(&actor->run.graph->params[param], actor->run.state->cells, value, !actor->started);
    actor_wake(actor);
}

/* actor_change for one param. Inline, because scripts set several for each actor in each tick. */
static inline bool actor_set_param(Actor *actor, int param, const ParamValue *value, Error *err)
{
    if (!graph_check_param(actor->run.graph, param, value, err))
        return false;
    actor_write_param(actor, param, value);
    return true;
}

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

/* Checks a user's span of time, which may be NULL. */
bool seconds_check(const char *what, const double *seconds, Error *err);
