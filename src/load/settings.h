/* Exports to the Lua compiler the names of the stages, nodes and settings that C defines. */
#pragma once
#include "load/table_reader.h"

/* Gives the table on top of the stack a list of names, which ends with NULL. */
void set_name_list(lua_State *lua, const char *key, const char *const *names);

/* Each gives the table on top of the stack the lists that the compiler takes from C. */
void export_node_names(lua_State *lua);
void export_stage_names(lua_State *lua);
void export_physics_names(lua_State *lua);
