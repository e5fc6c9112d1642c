/* An input is a client's change to a world, as a plain value. It refers to actors, params and
 * states by name, and the names are resolved each time it is applied, because a rollback or a
 * reload can change what they mean. */
#pragma once
#include "rollback/bulk_input.h"
#include "world/actor.h"
#include "world/bodies.h"
#include "world/pairs.h"

typedef enum {
    /* One for each method that takes `tick`, named after it. */
    INPUT_ACTOR_SPAWN,
    INPUT_ACTOR_DESPAWN,
    INPUT_ACTOR_SET,
    INPUT_ACTOR_SEND,
    INPUT_ACTOR_GO,
    INPUT_ACTOR_FOLLOW,
    INPUT_ACTOR_ATTACH,
    INPUT_ACTOR_DETACH,
    INPUT_ACTOR_IMPULSE,
    INPUT_ACTOR_RESET_PHYSICS,
    INPUT_ACTOR_START,
    INPUT_ACTOR_STOP,
    INPUT_ACTOR_PAIR,
    INPUT_ACTOR_IMPORT,
    INPUT_WORLD_SET,
    INPUT_BULK,
    INPUT_UNREADABLE, /* stored, but not understood by this version; it fails when applied */
} InputKind;

enum { INPUT_METHODS = INPUT_BULK };

typedef struct {
    const char *name;
    ParamValue value;
} NamedParam;

typedef struct {
    const NamedParam *items;
    int count;
} NamedParams;

/* An ActorChange whose params are still names. */
typedef struct {
    const char *character, *name; /* only for a spawn */
    NamedParams params;
    Bytes vars; /* a datum map */
    const double *position, *rotation, *move, *time_scale, *launch;
    bool teleport;
} ChangeInput;

/* It owns nothing that it points to. An argument that was left out is NULL, false or empty. */
typedef struct {
    InputKind kind;
    bool stamped; /* whether it has a `tick`; if not, it is for the present */
    int64_t tick;
    const char *actor;
    /* Named after the method, with members named after its arguments: see input_fields.h. */
    union {
        ChangeInput actor_spawn, actor_set;
        struct {
            const char *name;
            Bytes data; /* a datum */
        } actor_send;
        GoRequest actor_go;
        struct {
            const char *leader, *layer, *leader_layer;
            const double *fade;
        } actor_follow;
        struct {
            const char *to, *socket;
            const double *offset, *rotation;
            bool stay;
        } actor_attach;
        ImpulseRequest actor_impulse;
        struct {
            const char *part;
        } actor_reset_physics;
        struct {
            const char *sequence;
        } actor_start, actor_stop;
        PairRequest actor_pair;
        struct {
            Bytes state;
        } actor_import;
        WeatherChange world_set;
        BulkInput bulk;
        struct {
            const char *method, *reason;
        } unreadable;
    };
    Bytes encoded;     /* what a bulk or unreadable input was decoded from, to store it unchanged */
    int64_t lua_bytes; /* from input_admit */
} Input;

static inline int64_t input_tick(const Input *input, int64_t present)
{
    return input->stamped ? input->tick : present;
}

/* Whether the script has the memory for a new input, beside the `lua_bytes` of those that wait.
 * This is asked once, and not when it is applied, since a rollback or replay may answer otherwise.
 */
bool input_admit(Input *input, World *world, int64_t waiting, Error *err);

/* Applies it now, whatever its stamp. On failure nothing has changed. A bulk input does not fail
 * for the entries that it passes over, but raises input.failed. */
bool input_apply(const Input *input, World *world, Error *err);

/* The same, for one that has not been answered: a mistake in a bulk input makes all of it fail.
 * `skipped` is in the world's scratch memory. */
bool input_apply_new(const Input *input, World *world, SkippedEntries *skipped, Error *err);

/* Adds those that it would change, up to about `most` of them. */
void input_add_parties(const Input *input, World *world, Subset *subset, int most);

/* Raises input.failed. `skipped` may be NULL. */
void input_raise_failure(World *world, const char *method, const Error *why,
                         const SkippedEntries *skipped);

/* For an input that must wait: checks what can be known already, so that a typing mistake gets an
 * error reply and not a late event. `character` is that of its actor or spawn, if it has one. */
bool input_check_early(const Input *input, World *world, const Character *character, Error *err);
