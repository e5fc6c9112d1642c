/* libanimd-sim: animd's simulation in your own process. The same script and inputs give the same
 * bits as in the daemon. docs/embedding.md is the manual.
 *
 * One thread at a time may use a handle; separate handles share nothing. Texts are UTF-8. Units are
 * metres and seconds, and a quaternion is x, y, z, w. The library keeps no pointer that it is
 * given, but for those in the options. What it returns belongs to it, and lasts until the world
 * next changes or that function is called again. */
#ifndef ANIMD_SIM_H
#define ANIMD_SIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef ANIMD_SIM_API
#if defined(__GNUC__) && !defined(_WIN32)
#define ANIMD_SIM_API __attribute__((visibility("default")))
#else
#define ANIMD_SIM_API
#endif
#endif

typedef struct AnimdSim AnimdSim;

/* animd_sim_error says why a call failed. After either of the last two, the handle has given back
 * the world's memory, and every call on it fails alike until it is freed. */
typedef enum {
    ANIMD_SIM_OK,
    ANIMD_SIM_REFUSED, /* a mistake in the call or the script; nothing has changed */
    ANIMD_SIM_NO_MEMORY,
    ANIMD_SIM_INTERNAL_ERROR /* an assertion has failed */
} AnimdSimStatus;

/* Loading */

enum { ANIMD_SIM_LOG_DEBUG, ANIMD_SIM_LOG_INFO, ANIMD_SIM_LOG_WARNING, ANIMD_SIM_LOG_ERROR };

/* Flags. With this one, the script is loaded as a client that predicts loads it. */
enum { ANIMD_SIM_PREDICTING = 1 };

/* Members that are 0 or NULL have their defaults. A callback may not call its own handle. */
typedef struct {
    void *user; /* is passed to the callbacks */
    /* Required. Returns a file's bytes and sets `size`, or returns NULL if there is no such file.
     * They must last until its next call, or the end of the load. `path` is the script's, or is
     * made from its folder. */
    const void *(*read_file)(void *user, const char *path, size_t *size);
    /* Gets `print`, warnings and script errors. */
    void (*log)(void *user, int32_t level, const char *message);
    /* As realloc, but a `size` of 0 frees. `old_size` is 0 for a new block. Blocks must be aligned
     * to 8 bytes. It may return NULL. */
    void *(*allocate)(void *user, void *block, size_t old_size, size_t size);
    /* As the daemon's --limit, with spaces between them: "actors=100 lua-memory=16MiB". */
    const char *limits;
    const char *kernels; /* "scalar", "sse2" and so on; by default the fastest */
    /* The Lua instructions after which a callback is stopped: 100 million by default. Loading gets
     * 100 times as many. -1 stops nothing, and Lua runs faster. */
    int32_t max_instructions;
    uint32_t flags;
} AnimdSimOptions;

/* Such as "1.0.0". */
ANIMD_SIM_API const char *animd_sim_version(void);

/* An empty handle, or NULL if there is no memory for one. */
ANIMD_SIM_API AnimdSim *animd_sim_new(const AnimdSimOptions *options);
ANIMD_SIM_API void animd_sim_free(AnimdSim *sim);

/* Why the last call that failed did so, or "". */
ANIMD_SIM_API const char *animd_sim_error(const AnimdSim *sim);

/* Loads a script or a model, and starts its world at tick 0. If the handle has a world, this is a
 * hot reload of it. */
ANIMD_SIM_API AnimdSimStatus animd_sim_load(AnimdSim *sim, const char *path);

/* Inputs. Each is the protocol's method of that name; a NULL argument is one that is left out. */

enum { ANIMD_SIM_FLOAT, ANIMD_SIM_INT, ANIMD_SIM_BOOL, ANIMD_SIM_VEC3, ANIMD_SIM_TRIGGER };

typedef struct {
    const char *name;
    int32_t type;
    double value[3]; /* all but a vec3 use the first; a bool or a trigger is 0 or 1 */
} AnimdSimParam;

typedef struct {
    const AnimdSimParam *params;
    int32_t param_count;
    int32_t teleport;
    const char *vars;                         /* a JSON object */
    const double *position, *rotation, *move; /* 3, 4 and 3 numbers */
    const double *time_scale, *launch;        /* 1 and 3 */
} AnimdSimChange;

typedef struct {
    const char *layer, *curve;
    const double *fade, *time;
    int32_t restart;
} AnimdSimGo;

/* An actor without a `name` is given one, and is the last of animd_sim_actors. */
ANIMD_SIM_API AnimdSimStatus animd_sim_spawn(AnimdSim *sim, const char *character, const char *name,
                                             const AnimdSimChange *change);
ANIMD_SIM_API AnimdSimStatus animd_sim_despawn(AnimdSim *sim, const char *actor);
ANIMD_SIM_API AnimdSimStatus animd_sim_set(AnimdSim *sim, const char *actor,
                                           const AnimdSimChange *change);
/* `data` is JSON. */
ANIMD_SIM_API AnimdSimStatus animd_sim_send(AnimdSim *sim, const char *actor, const char *name,
                                            const char *data);
ANIMD_SIM_API AnimdSimStatus animd_sim_go(AnimdSim *sim, const char *actor, const char *state,
                                          const AnimdSimGo *how);
ANIMD_SIM_API AnimdSimStatus animd_sim_follow(AnimdSim *sim, const char *actor, const char *leader,
                                              const char *layer, const char *leader_layer,
                                              const double *fade);
ANIMD_SIM_API AnimdSimStatus animd_sim_attach(AnimdSim *sim, const char *actor, const char *to,
                                              const char *socket, const double *offset,
                                              const double *rotation, int32_t stay);
ANIMD_SIM_API AnimdSimStatus animd_sim_detach(AnimdSim *sim, const char *actor);
ANIMD_SIM_API AnimdSimStatus animd_sim_impulse(AnimdSim *sim, const char *actor, const char *part,
                                               const double *velocity, const double *position,
                                               const double *radius);
ANIMD_SIM_API AnimdSimStatus animd_sim_reset_physics(AnimdSim *sim, const char *actor,
                                                     const char *part);
ANIMD_SIM_API AnimdSimStatus animd_sim_start(AnimdSim *sim, const char *actor,
                                             const char *sequence);
ANIMD_SIM_API AnimdSimStatus animd_sim_stop(AnimdSim *sim, const char *actor, const char *sequence);
/* world.set */
ANIMD_SIM_API AnimdSimStatus animd_sim_set_world(AnimdSim *sim, const double *gravity,
                                                 const double *wind, const double *gusts,
                                                 const double *time_scale);

/* Any input as the protocol has it, such as "actor.set" with {"actor": "a", "move": [0, 0, 1]}.
 * With a `tick`, an early one waits and a late one rolls the world back. */
ANIMD_SIM_API AnimdSimStatus animd_sim_input(AnimdSim *sim, const char *method, const char *params);

/* Time */

ANIMD_SIM_API AnimdSimStatus animd_sim_step(AnimdSim *sim, int32_t ticks);

/* Snapshots are numbered from 1. Each lasts until it is released, or the script is reloaded. */
ANIMD_SIM_API AnimdSimStatus animd_sim_snapshot(AnimdSim *sim, int32_t *snapshot);
ANIMD_SIM_API AnimdSimStatus animd_sim_restore(AnimdSim *sim, int32_t snapshot);
ANIMD_SIM_API AnimdSimStatus animd_sim_release(AnimdSim *sim, int32_t snapshot);

/* States as bytes, where the protocol has base64 */

ANIMD_SIM_API AnimdSimStatus animd_sim_export(AnimdSim *sim, const char *actor, const void **state,
                                              int32_t *size);
ANIMD_SIM_API AnimdSimStatus animd_sim_import(AnimdSim *sim, const char *actor, const void *state,
                                              int32_t size);

/* With ANIMD_SIM_PREDICTING: the tick and all the actors, as prediction.check gives them. */
ANIMD_SIM_API AnimdSimStatus animd_sim_save_prediction(AnimdSim *sim, const void **state,
                                                       int32_t *size);
ANIMD_SIM_API AnimdSimStatus animd_sim_load_prediction(AnimdSim *sim, const void *state,
                                                       int32_t size);

/* Reading */

typedef struct {
    int64_t tick;
    double time, tick_rate;
} AnimdSimClock;

typedef struct {
    float position[3], rotation[4], scale[3];
} AnimdSimTransform;

/* What the actors of one character share. It lasts until the script is reloaded. */
typedef struct {
    const char *character;
    const char *const *joint_names, *const *morph_names, *const *curve_names, *const *layer_names;
    const int32_t *parents;      /* an earlier joint, or -1 */
    const AnimdSimParam *params; /* with their defaults */
    int32_t joint_count, morph_count, curve_count, layer_count, param_count;
    int32_t has_root_motion;
    float scale; /* from the file's units to model space */
} AnimdSimRig;

typedef struct {
    const char *name;
    const AnimdSimRig *rig;
    double root_motion[4]; /* in all so far: x, y, z, and yaw in degrees */
    float position[3], rotation[4];
    uint32_t id;
    uint32_t teleports; /* in all so far */
} AnimdSimActor;

/* All but `time_scale` are its mover's, and 0 if it has none. */
typedef struct {
    double time_scale;
    double velocity[3];
    double ground_normal[3]; /* while it is grounded */
    int32_t grounded;
} AnimdSimMotion;

typedef struct {
    const char *layer, *state;
    double time, phase, weight;
} AnimdSimState;

typedef struct {
    int64_t tick;
    const char *id, *name;
    const char *actor; /* NULL for the world's own */
    const char *data;  /* JSON; "null" if it has none */
} AnimdSimEvent;

enum { ANIMD_SIM_LOCAL, ANIMD_SIM_MODEL, ANIMD_SIM_WORLD };

ANIMD_SIM_API AnimdSimStatus animd_sim_clock(AnimdSim *sim, AnimdSimClock *clock);

/* The `hash` of world.get, which has it in 16 hexadecimal digits. */
ANIMD_SIM_API AnimdSimStatus animd_sim_hash(AnimdSim *sim, uint64_t *hash);

/* One for each of the script's characters. */
ANIMD_SIM_API AnimdSimStatus animd_sim_rigs(AnimdSim *sim, const AnimdSimRig **rigs,
                                            int32_t *count);

/* In the order in which they were spawned. */
ANIMD_SIM_API AnimdSimStatus animd_sim_actors(AnimdSim *sim, const AnimdSimActor **actors,
                                              int32_t *count);
ANIMD_SIM_API AnimdSimStatus animd_sim_actor(AnimdSim *sim, const char *name, AnimdSimActor *actor);
ANIMD_SIM_API AnimdSimStatus animd_sim_motion(AnimdSim *sim, const char *actor,
                                              AnimdSimMotion *motion);
ANIMD_SIM_API AnimdSimStatus animd_sim_param(AnimdSim *sim, const char *actor, const char *name,
                                             AnimdSimParam *param);

/* A JSON object. A NULL `actor` is the world. */
ANIMD_SIM_API AnimdSimStatus animd_sim_vars(AnimdSim *sim, const char *actor, const char **vars);

/* A NULL `layer` is the first. */
ANIMD_SIM_API AnimdSimStatus animd_sim_state(AnimdSim *sim, const char *actor, const char *layer,
                                             AnimdSimState *state);

/* Writes the poses of `actor_count` actors, one after another: the rig's joints into `joints`, and
 * its morphs and then its curves into `scalars`. Either may be NULL. Each capacity counts items.
 * Cosmetic physics runs while an actor's pose is being read. */
ANIMD_SIM_API AnimdSimStatus animd_sim_poses(AnimdSim *sim, const char *const *actors,
                                             int32_t actor_count, int32_t space,
                                             AnimdSimTransform *joints, int32_t joint_capacity,
                                             float *scalars, int32_t scalar_capacity);

/* Those of the last animd_sim_step, as world.step gives them; `states` adds state.change. */
ANIMD_SIM_API AnimdSimStatus animd_sim_events(AnimdSim *sim, int32_t states,
                                              const AnimdSimEvent **events, int32_t *count);

/* Queries */

enum { ANIMD_SIM_RAYCAST, ANIMD_SIM_SWEEP, ANIMD_SIM_OVERLAP };
enum { ANIMD_SIM_SKIP_HITBOXES = 1, ANIMD_SIM_SKIP_LEVELS = 2 };

/* The arguments of world.raycast, world.sweep or world.overlap. NULL or 0 leaves one out. */
typedef struct {
    int32_t kind;
    int32_t limit;
    const double *origin; /* an overlap's `position` */
    const double *direction, *distance, *radius;
    const double *to, *size, *rotation;
    const double *time, *rate;
    const char *const *ignore, *const *tags;
    int32_t ignore_count, tag_count;
    const char *const *levels; /* only these; for a count of 0, all */
    int32_t level_count;
    int32_t skips; /* ANIMD_SIM_SKIP_* */
} AnimdSimQuery;

typedef struct {
    const char *actor, *hitbox; /* NULL for a level */
    const char *level;          /* NULL for an actor */
    const char *const *tags;
    int32_t tag_count;
    double distance, position[3], normal[3];
} AnimdSimHit;

/* The nearest hit comes first. */
ANIMD_SIM_API AnimdSimStatus animd_sim_query(AnimdSim *sim, const AnimdSimQuery *query,
                                             const AnimdSimHit **hits, int32_t *count);

#ifdef __cplusplus
}
#endif
#endif
