/* Finding and reading the files that a script names. */
#include <string.h>

#include "base/path.h"
#include "load/native.h"

void native_note_file(Script *script, const char *path)
{
    if (script->loader->paths)
        path_list_add(script->loader->paths, path);
}

/* Folder -1 is the script's own. */
static const char *path_in_folder(Script *script, int folder, const char *name)
{
    return path_join(
        &script->arena,
        folder < 0 ? script->loader->roots.folder : script->options.asset_folders[folder], name);
}

/* A miss is noted too, so that a watcher sees the file arrive. */
static const char *look_for(Script *script, const char *name)
{
    for (int folder = -1; folder < script->options.asset_folder_count; folder++) {
        const char *path = path_in_folder(script, folder, name);
        native_note_file(script, path);
        if (files_exist(script->loader->access, path)) {
            script->loader->shared.prefix = path_in_folder(script, folder, "");
            return path;
        }
    }
    return NULL;
}

/* Adds the files beside `path` that the script could have named. */
static void list_siblings(Script *script, const char *path, PathList *names)
{
    const char *folder = path_folder(&script->arena, path);
    PathList all = {0};
    if (files_allow(script->loader->access, path, &(Error){0}))
        files_list(script->loader->access, folder, &all);
    for (int i = 0; i < all.count; i++) {
        if (all.items[i][0] != '.')
            LIST_PUSH(*names, memory_copy_text(all.items[i]));
    }
    path_list_free(&all);
}

static const char *advise(Script *script, const char *name)
{
    if (strchr(name, '\\'))
        return "; write / between folders";
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    PathList names = {0};
    for (int folder = -1; folder < script->options.asset_folder_count; folder++)
        list_siblings(script, path_in_folder(script, folder, name), &names);
    const char *nearest = names_nearest((const char *const *)names.items, names.count, base);
    const char *advice = nearest && strcmp(nearest, base) != 0
                             ? arena_format(&script->arena, "; did you mean '%.*s%s'?",
                                            (int)(base - name), name, nearest)
                         : script->options.asset_folder_count
                             ? ""
                             : "; --assets adds a folder to look in";
    path_list_free(&names);
    return advice;
}

static void report_missing(Script *script, const char *name, Error *err)
{
    const char *beside = path_in_folder(script, -1, name), *folders = "";
    if (!files_allow(script->loader->access, beside, err)) {
        error_prepend(err, "%s: ", beside);
        return;
    }
    for (int i = 0; i < script->options.asset_folder_count; i++)
        folders =
            arena_format(&script->arena, "%s or '%s'", folders, script->options.asset_folders[i]);
    error_format(err, "no file '%s' in '%s'%s%s", name, script->loader->roots.folder, folders,
                 advise(script, name));
}

const char *native_find_file(Script *script, const char *name, Error *err)
{
    const char *path = look_for(script, name);
    if (!path)
        report_missing(script, name, err);
    return path;
}

/* Pushes the file's text and path, or nil and the error. */
static int push_file(lua_State *lua, const char *path)
{
    Script *script = script_of(lua);
    ArenaMark mark = arena_mark(&script->arena);
    Bytes text;
    Error err;
    script->loader->shared.prefix = NULL;
    bool read = files_read(script->loader->access, &script->arena, path, &text, &err);
    if (read)
        lua_pushlstring(lua, (const char *)text.data, text.size);
    else
        lua_pushnil(lua);
    arena_rewind(&script->arena, mark);
    lua_pushstring(lua, read ? path : err.message);
    return 2;
}

int native_read_script(lua_State *lua)
{
    native_note_file(script_of(lua), luaL_checkstring(lua, 1));
    return push_file(lua, lua_tostring(lua, 1));
}

int native_read_module(lua_State *lua)
{
    Script *script = script_of(lua);
    const char *stem = luaL_gsub(lua, luaL_checkstring(lua, 1), ".", "/");
    stem += strspn(stem, "/");
    Error err;
    const char *path = native_find_file(script, lua_pushfstring(lua, "%s.lua", stem), &err);
    if (!path)
        path = look_for(script, lua_pushfstring(lua, "%s/init.lua", stem));
    return path ? push_file(lua, path) : native_push_failure(lua, &err);
}

int native_share(lua_State *lua)
{
    Bytes text;
    text.data = (const uint8_t *)luaL_checklstring(lua, 2, &text.size);
    shared_files_add_lua(&script_of(lua)->loader->shared, luaL_checkstring(lua, 1), text);
    return 0;
}
