/* What the files of script/ share. */
#pragma once
#include <lauxlib.h>
#include <lua.h>

#include "load/shared_clips.h"
#include "model/model.h"
#include "retarget/soles.h"
#include "script/script.h"
#include "script/watchdog.h"

enum { REMEMBERED_ERRORS = 16 };

typedef struct {
    char *path;
    Model *model;
    const Hull *hulls; /* NULL until a clip is retargeted to it */
} OpenModel;

/* A user's function while it runs. */
typedef struct {
    TimeBudget watch;
    ScriptStop progress;
    int64_t last_write; /* in a replay, that after which it stops; otherwise -1 */
} Callback;

struct Script {
    int other_holders; /* each of which will call script_free too */
    lua_State *lua;
    Arena arena;                     /* holds the definition */
    LIST(const ClipSet *) clip_sets; /* that the definition points into */
    WorldDefinition definition;
    ScriptOptions options;
    AllowedRoots fence;
    FileAccess access;
    size_t memory;        /* Lua's, in bytes */
    uint64_t next_serial; /* see script/serial.h */
    bool has_sorted_keys; /* that `next` has kept */
    PrefetchSet fresh;    /* the first that Lua has allocated since it was emptied */
    Callback *callback;   /* the innermost, or NULL */
    LIST(CacheEntry) memos;
    int64_t calls;
    Error last_stop;
    LIST(ScriptStop) stops, expected_stops;
    World *world;   /* NULL while loading */
    bool read_only; /* in a function that gives a value or a condition */
    int world_handle;
    Bytes world_vars; /* as the script gave them */
    FunctionId warn_of_hidden_state;
    FunctionId unary[16];   /* callbacks that were lately found to take one argument */
    Buffer datum;           /* for packing a value; kept here so that a Lua error cannot leak it */
    Buffer serials;         /* likewise, for saving vars */
    LIST(OpenModel) models; /* while loading, and later those whose meshes a client asks for */
    PathList *files;        /* while loading */
    Arena load_arena;       /* while loading: clips on their way to being compact */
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

void script_log(const Script *script, LogLevel level, const char *message);

/* Runs `body` with `argument` as a light userdata at index 1. Any Lua error ends up in `err`. */
bool script_protect(Script *script, lua_CFunction body, void *argument, Error *err);

/* The same, giving Lua's status. */
int script_try(Script *script, lua_CFunction body, void *argument, Error *err);

/* The same, for work that only a lack of memory can make fail. */
void script_run_or_log(Script *script, lua_CFunction body, void *argument);

/* The same for a body that calls the user's function, which is switched off if it runs away. One
 * that is off fails with an empty message. */
bool callback_run(Script *script, lua_CFunction body, ScriptCall *call, Error *err);
void callback_count_write(lua_State *lua);

/* Pushes "file:line: " for the innermost frame of the user's code, or "" if there is none. */
const char *script_push_place(lua_State *lua);

/* Pushes the message handler that gives every error its place. */
void script_push_locator(lua_State *lua);

/* Raises the error of a limit that `amount` is past. */
void script_check_limit(lua_State *lua, ResourceLimit limit, int64_t amount);

/* Raises a Lua error that starts with the file and line of the user's code. */
_Noreturn void script_fail(lua_State *lua, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fails inside a function that may only read. `action` is what was tried. */
void script_require_writable(lua_State *lua, const char *action);

/* The string at `index`, which must be one and hold no zero byte. `what` is for the error. */
const char *script_check_text(lua_State *lua, int index, const char *what);

/* Opens the standard library in its deterministic form. */
void library_open(lua_State *lua);

extern const luaL_Reg string_library[], table_library[];

/* math.random with `state` as the generator, and its arguments from `first` on. */
int library_random(lua_State *lua, uint64_t *state, int first);

/* Gives the built-in modules their `require`, and pushes the one called `name`. */
void modules_open(lua_State *lua);
void modules_require(lua_State *lua, const char *name);

/* Reads the compiler's result, on top of the stack, into the script's definition. */
void define_world(Script *script);
