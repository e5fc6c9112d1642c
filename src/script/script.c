#include "script/script.h"

#include <string.h>

#include "asset/model_file.h"
#include "base/path.h"
#include "load/script_load.h"
#include "model/model.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/serial.h"
#include "script/vector.h"

void script_log(const Script *script, LogLevel level, const char *message)
{
    if (script->options.log)
        script->options.log(script->options.log_context, level, message);
}

/* Only the user's code is refused memory, so that the daemon can always read and write vars. */
static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    Script *script = context;
    size_t held = block ? old_size : 0, total = script->memory - held + size;
    bool is_users = script->callback || !script->world;
    if (size > held && is_users && total > (size_t)script->options.limits.of[LIMIT_LUA_MEMORY])
        return NULL;
    /* For a new block, Lua gives the type of its object in place of the old size. */
    bool has_serial = !block && (old_size == LUA_TTABLE || old_size == LUA_TFUNCTION);
    void *moved = size ? realloc(block, size + has_serial * sizeof script->next_serial) : NULL;
    if (moved && has_serial) {
        *serial_place(moved) = script->next_serial;
        script->next_serial += SERIAL_STEP;
    }
    if (!size)
        free(block);
    if (moved || !size)
        script->memory = total;
    if (moved)
        prefetch_set_add(&script->fresh, moved, size);
    return moved;
}

static int load_and_compile(lua_State *lua)
{
    Script *script = script_of(lua);
    const char *path = lua_touserdata(lua, 1);
    library_open(lua);
    vector_open(lua);
    handles_open(lua);
    modules_open(lua);
    modules_require(lua, "animd.compiler.world");
    lua_pushstring(lua, path);
    lua_pushboolean(lua, model_is_model_file(script->access, path));
    lua_pushboolean(lua, script->options.lint);
    lua_call(lua, 3, 1);
    define_world(script);
    return 0;
}

static void finish_loading(Script *script)
{
    for (int i = 0; i < script->models.count; i++) {
        free(script->models.items[i].path);
        model_free(script->models.items[i].model);
    }
    free(script->models.items);
    script->models.items = NULL;
    script->models.count = script->models.capacity = 0;
    script->files = NULL;
    arena_free(&script->load_arena);
}

Script *script_load(const char *path, const ScriptOptions *options, PathList *files,
                    FileSet *contents, Error *err)
{
    Script *script = memory_new(sizeof *script);
    script->options = *options;
    script->files = files;
    char *own_path = arena_text(&script->arena, path);
    script->fence =
        (AllowedRoots){own_path, path_folder(&script->arena, path), options->asset_folders,
                       options->asset_folder_count, &script->options.limits};
    script->definition.limits = options->limits;
    script->lua = lua_newstate(allocate, script);
    if (!script->lua)
        abort();
    *(Script **)lua_getextraspace(script->lua) = script;
    TimeBudget watch = {script->lua, &script->options.limits, .limit = LIMIT_LOAD_TIME};
    script->access = (FileAccess){contents ? file_set_source(contents, FILES_GATHER, options->files)
                                           : options->files,
                                  &script->fence};
    watch_begin(&watch);
    int status = script_try(script, load_and_compile, own_path, err);
    watch_end(&watch);
    script->access.source = options->files;
    if (status == LUA_ERRMEM)
        error_prepend(err, "%s: ", path);
    finish_loading(script);
    if (status != LUA_OK) {
        script_free(script);
        return NULL;
    }
    script->next_serial = FIRST_RUNNING_SERIAL;
    /* Callbacks make short-lived tables beside many actors' long-lived ones. */
    lua_gc(script->lua, LUA_GCGEN, 0, 0);
    return script;
}

void script_free(Script *script)
{
    if (!script || script->other_holders-- > 0)
        return;
    finish_loading(script);
    lua_close(script->lua);
    arena_free(&script->arena);
    for (int i = 0; i < script->clip_sets.count; i++)
        clip_set_release(script->clip_sets.items[i]);
    free(script->clip_sets.items);
    buffer_free(&script->datum);
    buffer_free(&script->serials);
    for (int i = 0; i < script->memos.count; i++)
        buffer_free(&script->memos.items[i].bytes);
    free(script->memos.items);
    free(script->stops.items);
    free(script->expected_stops.items);
    free(script);
}

const WorldDefinition *script_definition(const Script *script)
{
    return &script->definition;
}

void script_log_as(Script *script, const void *log_context)
{
    script->options.log_context = log_context;
}

CacheEntry *script_memo(Script *script, uint64_t key)
{
    for (int i = 0; i < script->memos.count; i++) {
        if (script->memos.items[i].key == key)
            return &script->memos.items[i];
    }
    LIST_PUSH(script->memos, (CacheEntry){.key = key});
    return &script->memos.items[script->memos.count - 1];
}

size_t script_memory(const Script *script)
{
    return script->memory;
}

static int call_watcher(lua_State *lua)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script_of(lua)->warn_of_hidden_state);
    lua_call(lua, 0, 0);
    return 0;
}

void script_warn_of_hidden_state(Script *script)
{
    Error err;
    if (!script_protect(script, call_watcher, NULL, &err))
        script_log(script, LOG_WARNING, err.message);
}
