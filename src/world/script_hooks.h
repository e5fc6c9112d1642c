/* The functions by which a world calls its script. The simulation knows nothing else of Lua. */
#pragma once
#include "graph/run.h"
#include "world/events.h"

typedef struct World World;
typedef struct Actor Actor;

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
    bool is_query;   /* it is no part of the simulation, so what the function keeps is undone */
} ScriptCall;

/* What a client's input would have the script hold. */
typedef struct {
    Bytes datum;     /* vars, or an event's data */
    Actor *actor;    /* whose vars it is merged into, or NULL */
    Bytes defaults;  /* the vars of the character that it spawns, or none */
    int64_t waiting; /* the `bytes` of earlier claims that are not yet met */
    int64_t bytes;   /* the result: about the most that it takes */
} MemoryClaim;

/* An actor's vars, as actor.export carries them. */
typedef struct {
    Bytes datum; /* a map */
    /* For each table within that, in order: twice its rank by age, plus 1 if it was made as a list.
     * Those of one rank are the same table. */
    LIST(uint32_t) tables;
} ExportedVars;

/* How a world reaches its script. Where `actor` is NULL, the world itself is meant. */
typedef struct {
    void *context;
    void (*attach)(void *context, World *world);
    /* Returns false and sets `err` if the function failed; to "" if that has been reported
     * already. */
    bool (*call)(void *context, ScriptCall *call, Error *err);
    /* Adds the vars to `out` as a datum map, keys in order. */
    void (*save_vars)(void *context, Actor *actor, Buffer *out);
    /* Sets the entries of a datum map; nil removes one. With no bytes, only makes the vars. */
    void (*merge_vars)(void *context, Actor *actor, Bytes vars);
    /* All of the script's state at once, in a form of its own, for snapshots and reloads. */
    void (*save_all_vars)(void *context, Buffer *out);
    void (*load_all_vars)(void *context, Bytes saved);
    /* Whether all of that state is in vars, and no table in more than one owner's. Once false, it
     * stays so. While it is true, the next two do the same for one owner. */
    bool (*is_separable)(void *context);
    void (*save_own_vars)(void *context, Actor *actor, Buffer *out);
    void (*load_own_vars)(void *context, Actor *actor, Bytes saved);
    void (*forget_actor)(void *context, Actor *actor);
    /* Told of each script.error at once, since its event may have to wait for a tick. */
    void (*report)(void *context, const char *message);
    /* History keeps the definition alive after a reload. */
    void (*retain)(void *context);
    void (*release)(void *context);
    /* Whether merging these stays within the limit on vars. Here NULL is an actor yet to be
     * spawned.
     */
    bool (*admit_vars)(void *context, Actor *actor, Bytes vars, Error *err);
    /* The answer may differ from run to run, so the simulation must not ask. */
    bool (*admit_memory)(void *context, MemoryClaim *claim, Error *err);
    /* Gives everyone the default of each var that it lacks. */
    void (*complete_vars)(void *context);
    /* The datum is valid until the next call into the script. */
    void (*export_vars)(void *context, Actor *actor, ExportedVars *vars);
    /* Replaces all its vars. Here NULL only checks that they are fit for that. */
    bool (*import_vars)(void *context, Actor *actor, const ExportedVars *vars, Error *err);
} ScriptHooks;
