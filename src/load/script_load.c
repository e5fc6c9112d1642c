#include "load/script_load.h"

#include <assert.h>

#include "asset/model_file.h"
#include "base/hash.h"
#include "load/native.h"
#include "load/shared_trees.h"
#include "script/baseline.h"
#include "script/errors.h"
#include "script/handles.h"
#include "script/library.h"
#include "script/modules.h"
#include "script/script.h"
#include "script/vector.h"
#include "script/watchdog.h"

static int load_and_compile(lua_State *lua)
{
    Script *script = script_of(lua);
    const char *path = lua_touserdata(lua, 1);
    baseline_open(lua);
    library_open(lua);
    vector_open(lua);
    handles_open(lua);
    modules_open(lua, native_push);
    modules_require(lua, "animd.compiler.world");
    lua_pushstring(lua, path);
    lua_pushboolean(lua, model_is_model_file(script->loader->access, path));
    lua_pushboolean(lua, script->options.lint);
    lua_pushboolean(lua, script->options.predicting);
    lua_call(lua, 4, 1);
    define_world(script);
    return 0;
}

/* Frees what only loading needs. */
static void close_models(Loader *loader)
{
    for (int i = 0; i < loader->models.count; i++) {
        free(loader->models.items[i].path);
        model_free(loader->models.items[i].model);
    }
    loader->models.count = 0;
    arena_free(&loader->load_arena);
    record_free(&loader->record);
}

static void free_loader(Loader *loader)
{
    close_models(loader);
    free(loader->models.items);
    for (int i = 0; i < loader->clip_sets.count; i++)
        clip_set_release(loader->clip_sets.items[i]);
    free(loader->clip_sets.items);
    for (int i = 0; i < loader->trees.count; i++)
        level_tree_release(loader->trees.items[i]);
    free(loader->trees.items);
    shared_files_free(&loader->shared);
    free(loader);
}

Script *script_load(const char *path, const ScriptOptions *options, PathList *paths,
                    FileSet *contents, Error *err)
{
    assert(options->files);
    Script *script = script_new(options);
    char *own_path = arena_text(&script->arena, path);
    Loader *loader = script->loader = memory_new(sizeof *loader);
    script->free_loader = free_loader;
    FileSet hashing = {0};
    const FileSource *files =
        contents ? file_set_source(contents, FILES_GATHER, options->files) : options->files;
    *loader =
        (Loader){.roots = {own_path, path_folder(&script->arena, path), options->asset_folders,
                           options->asset_folder_count, &script->options.limits},
                 .access = {file_set_source(&hashing, FILES_FALLBACK, files), &loader->roots},
                 .paths = paths};
    loader->access.source =
        shared_files_source(&loader->shared, &script->arena, loader->access.source);
    TimeBudget budget = {script->lua, &script->options.limits, .limit = LIMIT_LOAD_TIME};
    budget_begin(&budget);
    int status = script_try(script, load_and_compile, own_path, err);
    budget_end(&budget);
    if (status == LUA_ERRMEM)
        error_prepend(err, "%s: ", path);
    close_models(loader);
    script->files_hash = hashing.hash;
    /* Neither `contents` nor `paths` need outlive this call. */
    loader->access.source = options->files;
    loader->paths = NULL;
    if (status != LUA_OK) {
        script_free(script);
        return NULL;
    }
    script_finish_loading(script);
    return script;
}

const SharedFiles *script_shared_files(const Script *script)
{
    return &script->loader->shared;
}

bool script_read_shared(const Script *script, const SharedFile *file, Arena *arena, Bytes *contents,
                        Error *err)
{
    *contents = file->contents;
    if (!file->path)
        return true;
    /* The reason would tell a player of this machine's folders. */
    if (!files_read(script->loader->access, arena, file->path, contents, &(Error){0}) ||
        hash_bytes(0, contents->data, contents->size) != file->hash)
        return FAIL(err, "'%.300s' has changed since the script was loaded", file->name);
    return model_import_ahead(arena, file->name, contents, err);
}
