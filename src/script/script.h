/* A user's Lua script, loaded and compiled: a world's definition, and the functions it refers to.
 */
#pragma once
#include "script/disabled_callbacks.h"

/* For load/script_load.c: an empty Lua state, and what is done to it once it has loaded. */
Script *script_new(const ScriptOptions *options);
void script_finish_loading(Script *script);

void script_free(Script *script);

const WorldDefinition *script_definition(const Script *script);
ScriptHooks script_hooks(Script *script);

/* Whether the two were loaded from the same files, with the same contents. */
bool script_is_same(const Script *script, const Script *other);

/* Replaces the `log_context` of its options. */
void script_log_as(Script *script, const void *log_context);

/* Clears the `replays` of its options, and replaces their limits. */
void script_end_replay(Script *script, const Limits *limits);

/* Empty the first time. The pointer is valid until the next call. */
CacheEntry *script_cache_entry(Script *script, uint64_t key);

/* Bytes that its Lua state takes. */
size_t script_memory(const Script *script);
