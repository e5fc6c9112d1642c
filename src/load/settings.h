/* Reads the settings of pose stages and blend nodes from the Lua compiler's tables, and exports to
 * it the names of the stages, nodes and settings that C defines. */
#pragma once
#include "load/table_reader.h"
#include "rig/settings_reader.h"

/* Reads the table on top of the stack. `reader` must outlive it. */
SettingsReader settings_reader(const TableReader *reader);

/* The compiler gives a model's nodes, from 1. These give joints, and -1 for none. */
int read_joint(const TableReader *reader, const char *key);
ItemReader item_joint;

/* Gives the table on top of the stack a list of names, which ends with NULL. */
void set_name_list(lua_State *lua, const char *key, const char *const *names);

/* Each gives the table on top of the stack the lists that the compiler takes from C. */
void export_node_names(lua_State *lua);
void export_stage_names(lua_State *lua);
void export_physics_names(lua_State *lua);
