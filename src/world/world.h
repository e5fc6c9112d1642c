/* A world: its actors, its clock and its events. One thread at a time may use it. */
#pragma once
#include "base/prefetch_set.h"
#include "base/workers.h"
#include "character/definition.h"
#include "character/rig_state.h"
#include "graph/run.h"
#include "world/events.h"
#include "world/public_ids.h"
#include "world/script_hooks.h"

/* Positions further out than this have no precision left to animate with. */
#define MAX_POSITION 1e9

enum { MAX_NAME_LENGTH = 255 };

/* Of actors that follow one another. */
enum { MAX_DEPENDENCY_DEPTH = 64 };

typedef struct HistoryFrame HistoryFrame;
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

typedef struct {
    int64_t due;
    uint32_t actor_id;
    char *name;
    Buffer data;
} Timer;

void timer_free(Timer *timer);

/* What a world keeps for each character. */
typedef struct {
    PosePool pool;
    Evaluator evaluator;
    Bytes graph; /* roughly where its definition lies, to prefetch */
} CharacterRuntime;

/* See history/history.h. All zeroes is empty. */
typedef struct {
    /* Of consecutive ticks, the oldest first. There are none if nothing needs them. */
    LIST(HistoryFrame *) frames;
} History;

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
    uint64_t actors_version; /* changes when an actor starts or goes */
    bool spawns_pending;     /* Lua has asked for a spawn or despawn */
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
    Buffer scratch_datum; /* for building a datum that is copied at once */
};

static inline double world_time(const World *world)
{
    return (double)world->tick / world->definition->tick_rate;
}

static inline Arena *world_scratch(const World *world)
{
    return world->workers.scratch(world->workers.context);
}

/* Raises script.error. `actor` may be NULL. */
void world_report_error(World *world, const Actor *actor, const char *message);

/* Raises an event: in this tick until on_event runs, and otherwise in the next. */
void world_raise(World *world, const Actor *actor, EventKind kind, const char *name, Bytes data);

/* Runs a script function, and reports its failure as script.error. */
bool world_call(World *world, ScriptCall *call);
