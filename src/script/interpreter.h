/* The state behind a Script: its Lua state, and all that the functions called from Lua share. */
#pragma once
#include <lauxlib.h>
#include <lua.h>

#include "base/slabs.h"
#include "script/script_types.h"

enum { REMEMBERED_ERRORS = 16 };

typedef struct Callback Callback;
typedef struct Formula Formula;
typedef struct Loader Loader;

/* A function as the user wrote it, of which there may be many closures. */
typedef struct {
    const int *variables; /* the guard's key for each upvalue; see script/barriers.h */
    int upvalue_count;    /* without the guard */
    Bytes chunk;          /* for lua_load */
    Bytes callback;       /* the same for barriers_make_callback, if that differs */
} Prototype;

typedef struct {
    FunctionId function;
    int64_t milliseconds;
} FunctionTime;

struct Script {
    size_t memory_allowed;      /* before it must ask again */
    ResourceLimit memory_limit; /* that last refused it */
    int other_references;       /* each of which will call script_free too */
    lua_State *lua;
    Arena arena; /* holds the definition */
    WorldDefinition definition;
    ScriptOptions options;
    Loader *loader; /* load/ keeps here what the definition points into */
    void (*free_loader)(Loader *loader);
    Slabs slabs;          /* which Lua allocates from */
    size_t memory;        /* Lua's, in bytes */
    bool is_collected;    /* nothing has run since the last full collection */
    uint64_t next_serial; /* see script/serial.h */
    bool has_sorted_keys; /* that `next` has kept */
    PrefetchSet fresh;    /* the first that Lua has allocated since it was emptied */
    Callback *callback;   /* the innermost, or NULL */
    LIST(CacheEntry) cache;
    int64_t calls;
    Error last_stop;
    LIST(DisabledCallback) stops, expected_stops;
    LIST(FunctionTime) tick_times; /* of those that the watchdog saw running in `timed_tick` */
    int64_t timed_tick;
    World *world;       /* NULL while loading */
    bool read_only;     /* in a function that gives a value or a condition */
    bool shares_tables; /* a table has been in the vars of two owners */
    int world_handle;
    const void *world_vars_table;
    const void *vector_metatable; /* its address */
    Bytes world_vars;             /* as the script gave them */
    uint64_t files_hash;          /* of all that loading read */
    uint64_t code_hash;           /* of the user's Lua */
    LIST(Prototype) prototypes;
    LIST(Formula *) formulas; /* by FunctionId; see script/formula.h */
    bool has_heap_state;      /* a callback has written to something of script/baseline.h */
    enum { HEAP_UNLOCKED, HEAP_LOCKED, HEAP_REFUSED_WRITE } heap_lock; /* see baseline_lock */
    FunctionId unary[16]; /* callbacks that were lately found to take one argument */
    Buffer datum;         /* for packing a value; kept here so that a Lua error cannot leak it */
    Buffer scratch;       /* likewise, for recording the baseline, and saving and loading state */
    /* Errors that were logged lately, so that one that repeats every tick is not. */
    struct {
        uint64_t hash;
        double quiet_until;
    } logged[REMEMBERED_ERRORS];
    bool is_flooded;
};

static inline Script *script_of(lua_State *lua)
{
    return *(Script **)lua_getextraspace(lua);
}

static inline void script_log(const Script *script, LogLevel level, const char *message)
{
    if (script->options.log)
        script->options.log(script->options.log_context, level, message);
}
