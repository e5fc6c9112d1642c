/* A world: its actors, its clock and its events. One thread at a time may use it. */
#pragma once
#include "base/prefetch_set.h"
#include "base/workers.h"
#include "character/definition.h"
#include "character/rig_state.h"
#include "graph/run.h"
#include "history/history.h"
#include "world/events.h"
#include "world/public_ids.h"

typedef struct World World;
typedef struct Actor Actor;
typedef struct LastPose LastPose;

struct Actor {
    World *world;
    const Character *character;
    GraphRun run; /* run.state starts its one block of state; the next four lie within it */
    RigState *rig;
    char *swings; /* see hits/weapons.h */
    LatchProgress latch_progress;
    Row *physics[PHYSICS_SETS];
    Op *ops; /* the recipe of its pose, as the last tick left it */
    int op_count;
    bool started;     /* false while a spawn from Lua waits for its step of the tick */
    int sets_running; /* of its physics: none before its first pose, and the last while watched */
    int64_t watched_until;
    bool leaving;
    int64_t advanced_tick;
    Placement placement;
    Placement posed_at; /* where the last tick left it */
    uint32_t id;        /* from 1, in spawn order */
    uint32_t public_id; /* what clients call its id */
    uint32_t teleports; /* counts them, so that a stream can tell of each */
    int script_handle;  /* the script's own; 0 until it makes one */
    int callback_lines; /* how many of script_memory's every callback reads; its vars follow */
    char *name;
    Actor *next_in_bucket;
    PrefetchSet script_memory;
    LastPose *last_pose; /* see world/jumps.h */
    /* Within world/transitions.c. */
    Choices *choices;
    bool woken;
};

typedef enum {
    CALL_WORLD,      /* f(world) */
    CALL_WORLD_TICK, /* f(world, dt) */
    CALL_ACTOR_TICK, /* f(actor, dt) */
    CALL_EVENT,      /* f(actor, event) */
    CALL_STATE,      /* f(actor, info) */
    CALL_STATE_TICK, /* f(actor, info, dt) */
    CALL_NUMBER,     /* f(actor), read-only, giving `result` */
    CALL_CONDITION,  /* the same, giving 0 or 1 */
    CALL_GROUND,     /* f(actor, x, y, z), read-only, giving a height and a normal */
} CallKind;

enum { GROUND_NUMBERS = 4 };

typedef struct {
    CallKind kind;
    FunctionId function;
    Actor *actor;
    const StateInfo *info;
    const Event *event;
    double result;
    double *numbers; /* for CALL_GROUND: the point, and then the results */
} ScriptCall;

/* How a world reaches its script. Where `actor` is NULL, the world itself is meant. */
typedef struct {
    void *context;
    void (*attach)(void *context, World *world);
    /* Returns false and sets `err` if the function failed; to "" if there is no news in that. */
    bool (*call)(void *context, ScriptCall *call, Error *err);
    /* Adds the vars to `out` as a datum map, keys in order. */
    void (*save_vars)(void *context, Actor *actor, Buffer *out);
    /* Sets the entries of a datum map; nil removes one. */
    void (*merge_vars)(void *context, Actor *actor, Bytes vars);
    /* Everyone's vars at once, in a form of the script's own, for snapshots. */
    void (*save_all_vars)(void *context, Buffer *out);
    void (*load_all_vars)(void *context, Bytes saved);
    void (*forget_actor)(void *context, Actor *actor);
    /* Told of each script.error at once, since its event may have to wait for a tick. */
    void (*report)(void *context, const char *message);
    /* History keeps the definition alive after a reload. */
    void (*retain)(void *context);
    void (*release)(void *context);
    /* Whether merging these stays within the limits. Here NULL is an actor yet to be spawned. */
    bool (*admit_vars)(void *context, Actor *actor, Bytes vars, Error *err);
} ScriptHooks;

typedef struct {
    int64_t due;
    uint32_t actor_id;
    char *name;
    Buffer data;
} Timer;

/* What a world keeps for each character. */
typedef struct {
    PosePool pool;
    Evaluator evaluator;
    Bytes graph; /* roughly where its definition lies, to prefetch */
} CharacterRuntime;

struct World {
    const WorldDefinition *definition;
    ScriptHooks script;
    Workers workers;
    Simd simd;
    CharacterRuntime *runtimes;
    int64_t tick;
    uint64_t random;
    Weather weather;
    uint32_t last_id;
    PublicIds public_ids;
    LIST(Actor *) actors; /* in spawn order; skip those that have not started */
    Actor **buckets;      /* by name */
    int bucket_count;
    uint64_t roster_version; /* changes when an actor starts or goes */
    bool roster_pending;     /* Lua has asked for a spawn or despawn */
    bool starting;           /* in on_start, where spawns happen at once */
    int waiting_followers;   /* in step 4, those whose leaders are being advanced first */
    LIST(Actor *) choosing;  /* in step 2, those that may yet take a transition */
    Actor *in_transition;    /* whose callbacks are running there */
    bool ticking;
    bool skip_cosmetic; /* the daemon is behind, so cosmetic work is left out of this tick */
    bool gathering;     /* events raised now belong to this tick */
    EventList events;   /* of the last tick */
    EventList queued;   /* for the next */
    LIST(Timer) timers;
    History history;
    Buffer note; /* for building a datum that is copied at once */
};

/* Makes a world at tick 0, and runs on_start. The definition and the script must outlive it. */
World *world_new(const WorldDefinition *definition, ScriptHooks script, Workers workers, Simd simd);
void world_free(World *world);

/* With no on_start and no history, for a save to fill. */
World *world_new_empty(const WorldDefinition *definition, ScriptHooks script, Workers workers,
                       Simd simd);

/* A tick is these three in turn; they are apart so that they can be timed. */
void world_tick_graphs(World *world);
void world_tick_physics(World *world);
void world_tick_history(World *world);
void world_tick(World *world);

static inline double world_time(const World *world)
{
    return (double)world->tick / world->definition->tick_rate;
}

static inline Arena *world_scratch(const World *world)
{
    return world->workers.scratch(world->workers.context);
}

/* Of all the state that later ticks depend on. */
uint64_t world_hash(World *world);

/* Swaps in a new version of the script, between ticks. On failure nothing has changed. Afterwards
 * the old definition and script are no longer used. */
bool world_reload(World *world, const WorldDefinition *definition, ScriptHooks script, Error *err);
bool world_check_reload(const World *world, const WorldDefinition *next, Error *err);

/* Raises script.error. `actor` may be NULL. */
void world_report_error(World *world, const Actor *actor, const char *message);

/* Raises an event: in this tick until on_event runs, and otherwise in the next. */
void world_raise(World *world, const Actor *actor, EventKind kind, const char *name, Bytes data);

/* Runs a script function, and reports its failure as script.error. */
bool world_call(World *world, ScriptCall *call);
