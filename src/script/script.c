#include "script/script.h"

#include <assert.h>

#include "script/interpreter.h"
#include "script/serial.h"

static bool may_grow(Script *script, size_t total)
{
    enum { STEP = 1 << 20 };
    const ScriptOptions *options = &script->options;
    size_t limit = (size_t)MIN(options->limits.of[LIMIT_LUA_MEMORY], (int64_t)PTRDIFF_MAX);
    bool is_starting = script->world && script->world->starting;
    script->memory_limit = total > limit ? LIMIT_LUA_MEMORY : LIMIT_MEMORY;
    if (total > limit || (options->has_memory && !options->replays &&
                          !options->has_memory(total - script->memory, is_starting)))
        return false;
    script->memory_limit = LIMIT_LUA_MEMORY;
    script->memory_allowed = MIN(total + STEP, limit);
    return true;
}

/* Only the user's code is refused memory, so that the daemon can always read and write vars. */
static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    Script *script = context;
    size_t held = block ? old_size : 0, total = script->memory - held + size;
    if (!size) {
        script->memory = total;
        if (block)
            slabs_give_back(&script->slabs, block);
        return NULL;
    }
    bool is_users = script->callback || !script->world;
    if (size > held && is_users && total > script->memory_allowed && !may_grow(script, total))
        return NULL;
    /* For a new block, Lua gives the type of its object in place of the old size. */
    bool has_serial = !block && (old_size == LUA_TTABLE || old_size == LUA_TFUNCTION);
    void *moved = block
                      ? slabs_resize(&script->slabs, block, size)
                      : slabs_take(&script->slabs, size + has_serial * sizeof script->next_serial);
    if (!moved)
        return NULL;
    if (has_serial) {
        *serial_place(moved) = script->next_serial;
        script->next_serial += SERIAL_STEP;
    }
    script->memory = total;
    prefetch_set_add(&script->fresh, moved, size);
    return moved;
}

Script *script_new(const ScriptOptions *options)
{
    Script *script = memory_new(sizeof *script);
    script->options = *options;
    script->memory_limit = LIMIT_LUA_MEMORY;
    script->definition.limits = options->limits;
    script->lua = lua_newstate(allocate, script);
    if (!script->lua)
        abort();
    *(Script **)lua_getextraspace(script->lua) = script;
    return script;
}

void script_finish_loading(Script *script)
{
    assert(script->next_serial < FIRST_RUNNING_SERIAL);
    script->next_serial = FIRST_RUNNING_SERIAL;
    /* Callbacks make short-lived tables beside many actors' long-lived ones. */
    lua_gc(script->lua, LUA_GCGEN, 0, 0);
}

void script_free(Script *script)
{
    if (!script || script->other_references-- > 0)
        return;
    assert(!script->callback);
    lua_close(script->lua);
    slabs_free(&script->slabs);
    if (script->loader)
        script->free_loader(script->loader);
    arena_free(&script->arena);
    buffer_free(&script->datum);
    buffer_free(&script->scratch);
    free(script->prototypes.items);
    free(script->formulas.items);
    for (int i = 0; i < script->cache.count; i++)
        buffer_free(&script->cache.items[i].bytes);
    free(script->cache.items);
    script_forget_stops(script, 0);
    for (int i = 0; i < script->expected_stops.count; i++)
        buffer_free(&script->expected_stops.items[i].state);
    free(script->tick_times.items);
    free(script->stops.items);
    free(script->expected_stops.items);
    free(script);
}

const WorldDefinition *script_definition(const Script *script)
{
    return &script->definition;
}

bool script_is_same(const Script *script, const Script *other)
{
    return script->files_hash == other->files_hash;
}

void script_end_replay(Script *script, const Limits *limits)
{
    script->options.replays = false;
    script->options.limits = script->definition.limits = *limits;
}

void script_log_as(Script *script, const void *log_context)
{
    script->options.log_context = log_context;
}

CacheEntry *script_cache_entry(Script *script, uint64_t key)
{
    for (int i = 0; i < script->cache.count; i++) {
        if (script->cache.items[i].key == key)
            return &script->cache.items[i];
    }
    LIST_PUSH(script->cache, (CacheEntry){.key = key});
    return &script->cache.items[script->cache.count - 1];
}

size_t script_memory(const Script *script)
{
    return script->memory;
}
