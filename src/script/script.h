/* A user's Lua script, loaded and compiled: a world's definition, and the functions it refers to.
 */
#pragma once
#include "base/log_level.h"
#include "io/file_source.h"
#include "script/disabled_callbacks.h"

typedef struct {
    const char *const *asset_folders; /* searched after the script's own */
    int asset_folder_count;
    bool lint;        /* also warn of states that nothing reaches and params that nothing reads */
    bool marionettes; /* work out what VMC needs of each character */
    /* Gets `print`, warnings and script errors, on whichever thread runs the script. */
    void (*log)(const void *context, LogLevel level, const char *message);
    const void *log_context;
    Limits limits;
    const FileSource *files; /* must outlive the script */
} ScriptOptions;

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
