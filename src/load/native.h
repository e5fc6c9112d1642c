/* The C functions that the Lua compiler calls to read scripts, models and clips.
 * scripts/animd/common/native.lua describes each. */
#pragma once
#include "load/table_reader.h"
#include "retarget/avatar.h"

/* Pushes the table of them. */
void native_push(lua_State *lua);

int native_read_script(lua_State *lua);
int native_read_module(lua_State *lua);
int native_share(lua_State *lua);
int native_open_model(lua_State *lua);
int native_open_level(lua_State *lua);
int native_build_level(lua_State *lua);
int native_read_mesh(lua_State *lua);
int native_adapt_clip(lua_State *lua);
int native_read_avatar(lua_State *lua);
int native_read_expression_keys(lua_State *lua);
int native_read_springs(lua_State *lua);
int native_read_strands(lua_State *lua);

/* Pushes nil and the error, as those return a failure. */
int native_push_failure(lua_State *lua, const Error *err);

/* Looks beside the script, then in each asset folder. Returns the path, or NULL and sets `err`. */
const char *native_find_file(Script *script, const char *name, Error *err);

/* Has a watcher reload the script when this file changes. */
void native_note_file(Script *script, const char *path);

/* Gives the table on top of the stack a model's `morphs` and `expressions`. */
void native_set_morphs(lua_State *lua, const Model *model);

/* The levels of the world's table. */
Levels read_levels(const TableReader *reader);

/* The entries in a field of the table on top of the stack, in the reader's arena. */
AvatarEntries read_avatar_entries(const TableReader *reader, const char *key);
