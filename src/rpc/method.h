/* JSON-RPC methods: their table, and what a handler is given. The table is generated from
 * protocol/openrpc.json by tools/protocol/method_table.lua. */
#pragma once
#include "io/json_read.h"
#include "os/mutex.h"
#include "session/session.h"
#include "stream/peer.h"
#include "world/actor.h"

typedef enum {
    ARG_TEXT,
    ARG_BOOL,
    ARG_NUMBER,  /* finite */
    ARG_INTEGER, /* whole, and within 2^53 */
    ARG_VECTOR,
    ARG_QUATERNION,
    ARG_TEXTS,
    ARG_OBJECT,
    ARG_OBJECTS,
    ARG_ANY,
} ArgType;

typedef struct {
    const char *name; /* NULL ends a list */
    ArgType type;
    bool required;
} Arg;

enum { PROTOCOL_VERSION = 1 };

/* JSON-RPC's error codes, then animd's own. */
enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_SCRIPT_FAILED = -32000,
    RPC_WRONG_STATE = -32001, /* such as stepping a world that is running */
    RPC_NOT_ALLOWED = -32002, /* to this connection's role */
};

/* In one argument of a client that is not in control. They are looked up under a world's lock. */
enum { MAX_READERS_LIST = 10000 };

/* Bytes of replies to one message, past which nothing more is collected for it. */
enum { MAX_REPLY = 32 << 20 };

/* The daemon's table of worlds. */
typedef struct {
    void *context;
    bool (*create)(void *context, const char *name, const char *script, const bool *paused,
                   int *code, Error *err);
    /* Removes a world that the caller has locked. It is closed when the caller unlocks it. */
    void (*destroy)(void *context, Session *session);
    /* Writes the names of the worlds into an open JSON array. */
    void (*list)(void *context, Buffer *out);
    /* Ticks a world that the caller has locked. */
    void (*tick)(Session *session, bool stepped);
    /* Seconds by which such a world is behind real time. */
    double (*lag)(void *context, Session *session);
    /* Starts to save such a world. The request is called again, without the world, when that has
     * ended; `saved` then says how. */
    bool (*save)(void *context, Session *session, Error *err);
    bool (*saved)(void *context, size_t *size, Error *err);
} WorldTable;

typedef struct Call Call;
typedef bool MethodHandler(Call *call);

/* Long work is done in pieces, so that it does not keep a thread from other worlds. A handler that
 * sets `unfinished` is called again, with the world locked and its result as it left it. */
typedef struct {
    bool unfinished;
    bool may_unlock;        /* so that it ticks before the next call */
    int64_t done, left_out; /* the handler's own; 0 at first */
    /* If set, this is called next in place of the handler, with no session: the world runs on. */
    MethodHandler *rest;
    bool uses_models; /* `rest` reads meshes or bakes */
    /* What the request keeps between calls. `release` is called under the world's lock when the
     * request has ended, however it did. */
    void *kept;
    void (*release)(void *kept);
} Continuation;

/* One request. Its args have been checked against the method's: none unknown, missing or of the
 * wrong type. A null counts as absent. */
struct Call {
    const cJSON *args;
    Peer *peer;
    const WorldTable *worlds;
    Session *session;         /* locked, for a method that is about a world */
    CompiledScript *compiled; /* for NEEDS_RECOMPILE */
    Arena *scratch;           /* rewound afterwards */
    Buffer *result;           /* inside an open JSON object; discarded on failure */
    Continuation *continuation;
    int code;             /* of the failure: RPC_INVALID_PARAMS, unless the handler changes it */
    uint64_t tick_due_at; /* when the world would tick if the request let go of it; 0 for never */
    /* For a `rest`: guards the script's cache and its list of models. NULL without threads. */
    Mutex *models_lock;
    Error err;
};

typedef enum {
    NEEDS_NOTHING,
    NEEDS_WORLD,     /* it also takes the arg `world` */
    NEEDS_RECOMPILE, /* and that world's script compiled anew */
    CHANGES_WORLD,   /* an input: it takes `world` and `tick`, and may be run later or again */
} MethodKind;

/* Begins the handler of a method, whose name is given with `_` for `.`. */
#define HANDLER(method)                                                                            \
    MethodHandler handle_##method;                                                                 \
    bool handle_##method(Call *call)

typedef struct {
    const char *name; /* NULL ends the table */
    MethodKind needs;
    AccessRole role;       /* the least that may call it */
    const Arg *args;       /* with `world` and `tick`, if it takes them */
    MethodHandler *handle; /* NULL for CHANGES_WORLD */
    InputKind input;       /* for CHANGES_WORLD */
} Method;

extern const Method method_table[];

/* Only a fleet has it, so it is not in the table and has no handler. */
extern const Method method_world_locate;

const Method *method_find(const char *name, Error *err);

/* `method` is NULL for a binary message. */
bool method_check_role(const Method *method, AccessRole role, Error *err);
bool method_check_args(const Method *method, const cJSON *args, Error *err);

bool method_takes(const Method *method, const char *name);

/* method_check_args, for a method that must be an input. */
bool method_check_input(const Method *method, const cJSON *args, Error *err);

/* Each gives NULL, or the fallback, for an arg that is absent. */
const cJSON *call_arg(const Call *call, const char *name);
const char *call_text(const Call *call, const char *name, const char *fallback);
bool call_bool(const Call *call, const char *name, bool fallback);
/* A number, vector or quaternion, in the call's scratch memory. */
const double *call_numbers(const Call *call, const char *name);

/* An array of strings, indexed in the call's scratch memory. Empty if it is absent. */
Names call_names(const Call *call, const char *name);

/* The index in `choices` of a string arg, or -1 and an error. */
int call_choice(Call *call, const char *name, const char *const *choices, int count, int fallback);

/* The started actor that an arg names, or NULL and an error. */
Actor *call_actor(Call *call, const char *name);

/* The character that the arg `character` names, or NULL and an error. */
const Character *call_character(Call *call);

/* Whether clients may change the call's world. */
bool call_may_change(Call *call);

/* Whether the daemon's memory has room for about `bytes` more, for the call's client. */
bool call_make_room(Call *call, size_t bytes, MemoryPurpose purpose);

/* Roughly the bytes of a copy of the call's world. */
size_t call_snapshot_size(const Call *call);

/* Writes the world's `tick` and `time`, and returns true. */
bool call_write_clock(Call *call);
void call_write_hash(Call *call);
void call_write_weather(Call *call);

/* Writes what actor.pose would of this actor, as the args `joints` and `space` ask. */
bool call_write_pose(Call *call, const char *name);

/* Writes events into an open array, as the arg `states` asks. `ticks` is NULL for the world's. */
void call_write_events(Call *call, const EventList *events, const int64_t *ticks);
