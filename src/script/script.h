/* A user's Lua script, loaded and compiled: a world's definition, and the functions it refers to.
 */
#pragma once
#include "script/disabled_callbacks.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR } LogLevel;

typedef LIST(char *) PathList;

typedef struct {
    const char *const *asset_folders; /* searched after the script's own */
    int asset_folder_count;
    bool lint;        /* also warn of states that nothing reaches and params that nothing reads */
    bool marionettes; /* work out what VMC needs of each character */
    /* Gets `print`, warnings and script errors, on whichever thread runs the script. */
    void (*log)(const void *context, LogLevel level, const char *message);
    const void *log_context;
    Limits limits;
} ScriptOptions;

/* `path` is a script, or a model file, which gets one actor with a state for each clip. On failure
 * returns NULL, with file:line in `err`. Either way, if `files` is given, adds the path of every
 * file that it read or looked for. */
Script *script_load(const char *path, const ScriptOptions *options, PathList *files, Error *err);
void script_free(Script *script);

const WorldDefinition *script_definition(const Script *script);
ScriptHooks script_hooks(Script *script);

/* Replaces the `log_context` of its options. */
void script_log_as(Script *script, const void *log_context);

/* What a caller worked out from this version of the script, or the reason that it could not. */
typedef struct {
    uint64_t key;
    Buffer bytes;
    bool failed;
} CacheEntry;

/* Empty the first time. The pointer is valid until the next call. */
CacheEntry *script_memo(Script *script, uint64_t key);

/* Bytes that its Lua state takes. */
size_t script_memory(const Script *script);

/* Warns, once for each, of upvalues and module tables that callbacks have changed. */
void script_warn_of_hidden_state(Script *script);

/* Adds a copy, unless the list has it. */
void path_list_add(PathList *paths, const char *path);
void path_list_free(PathList *paths);
