/* A world and its actors, and the tables that list their state. One thread at a time may use a
 * world. */
#pragma once
#include "base/due_queue.h"
#include "base/prefetch_set.h"
#include "base/workers.h"
#include "character/definition.h"
#include "character/rig_state.h"
#include "graph/run.h"
#include "world/events.h"
#include "world/interactions.h"
#include "world/public_ids.h"
#include "world/script_hooks.h"

/* Positions further out than this have no precision left to animate with. */
#define MAX_POSITION 1e9

enum { MAX_NAME_LENGTH = 255 };

/* Of a chain of actors that follow, are attached to or reach for one another. */
enum { MAX_DEPENDENCY_DEPTH = 64 };

typedef struct HistoryFrame HistoryFrame;
typedef struct LastPose LastPose;
typedef struct PartCommandLog PartCommandLog;
typedef struct Timer Timer;

/* See world/timers.h. */
typedef struct {
    DueQueue queue;
    size_t bytes; /* of their data */
} Timers;

/* See world/time_scale.h. */
typedef struct {
    double scale;
    double physics_ticks; /* by which its physics is ahead of the world's; 0 unless it is scaled */
    int32_t stop_ticks;   /* that are left of a hit-stop */
    int32_t is_stopped;   /* in the last tick, or this one once clocks have moved */
} ActorTime;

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

enum { PAIR_LEADS = 1, PAIR_FOLLOWS };

/* An actor's part in a paired move: see world/pairs.h. No padding, and zero if it has none. */
typedef struct {
    uint32_t partner; /* an actor's id */
    int16_t role;
    bool stays, has_begun;
    /* How far it has still to move and turn, in world space. Until both have entered their states,
     * the follower's are its place within the leader's. */
    float x, z, yaw;
    float ease; /* this and the next are seconds */
    double elapsed;
} Pairing;

/* The tables of state. All that a later tick depends on is in them, and they generate the hash
 * (step/world_hash.c), snapshots (step/snapshot.c), reloads (step/reload.c) and saves
 * (save/world_state.c). A snapshot copies every row. The other columns say:
 *
 *   hash    HASHED, in the order of the rows; or UNHASHED
 *   reload  KEPT; RESET to zero; or MIGRATED by a function migrate_NAME
 *   save    a NUMBER or a PLACEMENT under the key; CUSTOM, by put_NAME and get_NAME; or UNSAVED
 *
 * BY_HAND generates nothing, for a row that its file must deal with at some other point. */

/* clang-format off */

/* Plain values, which this also declares: X(type, name, hash, reload, save, key). */
#define WORLD_FIELDS(X)                                                                            \
    X(int64_t,  tick,           HASHED,   KEPT,     NUMBER, "tick")                                \
    X(uint64_t, random,         HASHED,   KEPT,     NUMBER, "random")                              \
    X(uint32_t, last_id,        HASHED,   KEPT,     NUMBER, "last_id")                             \
    X(Weather,  weather,        HASHED,   MIGRATED, CUSTOM, NULL)                                  \
    X(double,   time_scale,     HASHED,   KEPT,     CUSTOM, NULL)                                  \
    /* Lua has asked for a spawn or a despawn. */                                                  \
    X(bool,     spawns_pending, UNHASHED, KEPT,     NUMBER, "roster_pending")

#define ACTOR_FIELDS(X)                                                                            \
    X(int,       op_count,      UNHASHED, RESET, UNSAVED,   NULL)                                  \
    /* Sets of physics: none before its first pose, and the cosmetic one while it is watched. */   \
    X(int,       sets_running,  UNHASHED, RESET, NUMBER,    "sets")                                \
    /* From 1, in spawn order. */                                                                  \
    X(uint32_t,  id,            BY_HAND,  KEPT,  NUMBER,    "id")                                  \
    /* These two tell of a spawn or a despawn from Lua that waits for its step of the tick. */     \
    X(bool,      started,       BY_HAND,  KEPT,  NUMBER,    "started")                             \
    X(bool,      leaving,       BY_HAND,  KEPT,  NUMBER,    "leaving")                             \
    /* The last tick of its cosmetic physics. */                                                   \
    X(int64_t,   watched_until, UNHASHED, KEPT,  NUMBER,    "watched_until")                       \
    /* The last tick in which its clocks moved. */                                                 \
    X(int64_t,   advanced_tick, UNHASHED, KEPT,  UNSAVED,   NULL)                                  \
    X(ActorTime, time,          HASHED,   KEPT,  CUSTOM,    NULL)                                  \
    X(Placement, placement,     HASHED,   KEPT,  PLACEMENT, "placement")                           \
    /* Where the last tick left it. */                                                             \
    X(Placement, posed_at,      HASHED,   KEPT,  PLACEMENT, "posed_at")                            \
    /* What clients call its id; see world/public_ids.h. */                                        \
    X(uint32_t,  public_id,     UNHASHED, KEPT,  NUMBER,    "public_id")                           \
    /* A count, so that a stream can tell of each. */                                              \
    X(uint32_t,  teleports,     UNHASHED, KEPT,  NUMBER,    "teleports")

/* The parts of an actor's block, which this lays out: X(name, pointer, size, hash, reload). Sizes
 * depend on `character`. Each part is saved as CUSTOM. */
#define ACTOR_PARTS(X)                                                                             \
    X(graph,  run.state, character->graph.state_size,     BY_HAND, MIGRATED)                       \
    X(rig,    rig,       rig_state_size(character),       HASHED,  MIGRATED)                       \
    X(swings, swings,    character->hitboxes.swings_size, HASHED,  MIGRATED)                       \
    X(pairing, pairing,  sizeof(Pairing),                 HASHED,  MIGRATED)                       \
    X(sequences, sequences, sizeof(StepState) * (size_t)character->sequences.step_count,           \
              HASHED, MIGRATED)                                                                    \
    X(mover,  mover,     character->mover ? sizeof(MoverState) : 0, HASHED, MIGRATED)              \
    X(bodies, physics[PHYSICS_AUTHORITATIVE],                                                      \
              physics_state_size(&character->physics[PHYSICS_AUTHORITATIVE]), HASHED, BY_HAND)

/* State that owns memory, or lies outside the World: X(name, hash, save). Each has the functions
 * take_NAME and restore_NAME, and hash_NAME if it is HASHED. They are restored and read in this
 * order. */
#define WORLD_COLLECTIONS(X)                                                                       \
    X(public_ids, UNHASHED, CUSTOM)                                                                \
    /* The hash of an actor's graph has the poses that it uses. */                                 \
    X(pools,      UNHASHED, CUSTOM)                                                                \
    X(actors,     HASHED,   CUSTOM)                                                                \
    X(timers,     HASHED,   CUSTOM)                                                                \
    X(events,     UNHASHED, UNSAVED)                                                               \
    X(queued,     HASHED,   CUSTOM)                                                                \
    X(history,    UNHASHED, BY_HAND)                                                               \
    X(vars,       HASHED,   CUSTOM)

/* clang-format on */

#define DECLARE_FIELD(Type, name, ...) Type name;

typedef struct {
    WORLD_FIELDS(DECLARE_FIELD)
} WorldFields;

typedef struct {
    ACTOR_FIELDS(DECLARE_FIELD)
} ActorFields;

struct Actor {
    World *world;
    const Character *character;
    /* Its block is one allocation: ACTOR_PARTS, the cosmetic physics, and then `ops`. */
    GraphRun run;
    RigState *rig;
    char *swings;         /* see world/swings.h */
    StepState *sequences; /* see world/sequences.h */
    Pairing *pairing;
    LatchProgress latch_progress;
    Row *physics[PHYSICS_SETS];
    Op *ops; /* the recipe of its pose, as the last tick left it */
    union {
        struct {
            ACTOR_FIELDS(DECLARE_FIELD)
        };
        ActorFields fields; /* the same, to be copied at once */
    };
    int script_handle;  /* the script's own; 0 until it makes one */
    int callback_lines; /* how many of script_memory's lines every callback reads; its vars follow
                         */
    char *name;
    Actor *next_in_bucket;
    uint32_t previous_sibling; /* a guess, which world/attach.c checks */
    bool despawned;            /* and not yet dropped from the world's list: see step/spawn.h */
    Timer *timers;             /* its own among the world's, the newest first */
    PrefetchSet script_memory;
    LastPose *last_pose;           /* see world/jumps.h */
    PartCommandLog *part_commands; /* see world/bodies.h */
    /* Used only within world/transitions.c. */
    Choices *choices;
    bool woken;
    MoverState *mover; /* if its character has one */
};

typedef LIST(Actor *) ActorList;

/* The steps of a tick that can queue an event or set a timer, and then its inputs. */
enum {
    STEP_WORLD_TICK,
    STEP_ACTOR_TICK,
    STEP_SEQUENCES,
    STEP_TRANSITIONS, /* plus the round */
    STEP_STAY = 1 << 30,
    STEP_EVENTS,
    STEP_SPAWNS,
    STEP_WEAPONS,
    STEP_INPUTS, /* plus the input's place among those of its tick */
};

struct World {
    const WorldDefinition *definition;
    ScriptHooks script;
    Workers workers;
    Simd simd;
    CharacterRuntime *runtimes;
    union {
        struct {
            WORLD_FIELDS(DECLARE_FIELD)
        };
        WorldFields fields; /* the same, to be copied at once */
    };
    PublicIds public_ids;
    ActorList actors; /* in spawn order; skip those that have not started */
    Actor **buckets;  /* a hash table by name */
    int bucket_count;
    uint64_t actors_version; /* changes when an actor starts or is despawned */
    uint64_t moves;          /* counts calls of actor_place */
    int64_t particles;       /* of all its actors; 0 until they are counted */
    LIST(int) despawned;     /* places in `actors` */
    bool starting;           /* in on_start, where spawns happen at once */
    int waiting_followers;   /* while clocks move, those whose leaders are being advanced first */
    LIST(Actor *) choosing;  /* while transitions are taken, those that may yet take one */
    Actor *in_transition;    /* whose callbacks are running then */
    bool ticking;            /* in the steps of a tick that run the script */
    bool has_pairs;          /* an actor has ever been paired; until then ticks skip that work */
    bool scales_time; /* a time scale has ever been other than 1; until then ticks skip that work */
    bool skip_cosmetic;      /* the daemon is behind, so cosmetic work is left out of this tick */
    bool logs_part_commands; /* since a client has run cosmetic physics itself */
    bool has_read_before_reload; /* in its history, since the session last cleared this */
    bool gathering;              /* events raised now belong to this tick */
    EventList events;            /* of the last tick */
    EventList queued;            /* for the next */
    Timers timers;
    History history;
    Buffer scratch_datum;      /* for building a datum that is copied at once */
    uint32_t step;             /* of the tick, or the input after it */
    const Actor *caller;       /* whose callback is running; NULL for the world's, or none */
    Interactions interactions; /* of the last tick, or the inputs since */
    const Subset *subset;      /* if it holds only these of its actors: see step/subset_world.h */
    bool has_left_subset;      /* so what it now does will be thrown away */
};

static inline double world_time(const World *world)
{
    return (double)world->tick / world->definition->tick_rate;
}

/* Within one tick, it changes whenever an actor may have moved, come or gone. */
static inline uint64_t world_placements_version(const World *world)
{
    return world->actors_version + world->moves;
}

static inline Arena *world_scratch(const World *world)
{
    return world->workers.scratch(world->workers.context);
}

static inline uint32_t world_caller(const World *world)
{
    return world->caller ? world->caller->id : PARTY_WORLD;
}

/* The moment of what happens to `actor` now. It may be NULL. */
static inline Moment world_moment(const World *world, const Actor *actor)
{
    return (Moment)world->step << 32 | (world->caller || !actor ? world_caller(world) : actor->id);
}

/* The error of what a subset cannot do. Nobody is told of it. */
#define OUTSIDE_SUBSET "this needs the whole world"

/* Must come before one party reads or writes another. If the world holds a subset that lacks
 * either, these return false, and the caller changes nothing. */
bool world_interact(World *world, uint32_t a, uint32_t b);
bool world_interact_with_all(World *world);

/* For a change to who is linked to whom, which a subset cannot make. */
bool actor_interact_with_world(const Actor *actor, Error *err);

/* The events and timers that count against their limits, and their bytes. */
typedef struct {
    int64_t count, bytes;
} EventLoad;

/* Near a limit, whether one actor may raise an event depends on all the others. */
void world_check_event_load(World *world, EventLoad load);
EventLoad world_event_load(const World *world, bool with_tick);

/* Raises script.error. `actor` may be NULL. */
void world_report_error(World *world, const Actor *actor, const char *message);

/* Raises an event: in this tick until on_event runs, and otherwise in the next. */
void world_raise(World *world, const Actor *actor, EventKind kind, const char *name, Bytes data);

/* Runs a script function, and reports its failure as script.error. */
bool world_call(World *world, ScriptCall *call);
