/* The types that a Script and its users share. script/script.h has the operations. */
#pragma once
#include "base/log_level.h"
#include "io/file_source.h"
#include "world/world.h"

typedef struct Script Script;

/* A callback changes the world by counted writes, so this fixes its whole effect. */
typedef struct {
    FunctionId function;
    int64_t call;   /* which of the script's calls, from 1, since script_recount_calls */
    int64_t writes; /* how many it had made */
    Buffer state;   /* from callback_save_heap, as it left it. Kept only until the next change. */
} DisabledCallback;

typedef struct {
    const char *const *asset_folders; /* searched after the script's own */
    int asset_folder_count;
    bool lint;          /* also warn of states that nothing reaches and params that nothing reads */
    bool vmc_skeletons; /* work out the VMC skeleton of each character */
    /* It repeats a run whose stops and refusals are known, so limits that this run could just pass
     * by chance are left out: the time of a tick, and the memory that is kept from clients. */
    bool replays;
    bool predicting; /* it runs in a client, on the files that the server shares */
    /* Gets `print`, warnings and script errors, on whichever thread runs the script. */
    void (*log)(const void *context, LogLevel level, const char *message);
    const void *log_context;
    Limits limits;
    const FileSource *files; /* must outlive the script */
    /* Whether the process has room for it to grow by about that much. May be NULL. */
    bool (*has_memory)(size_t bytes, bool is_starting);
} ScriptOptions;

/* What a caller worked out from this version of the script, or the reason that it could not. */
typedef struct {
    uint64_t key;
    Buffer bytes;
    bool failed;
} CacheEntry;
