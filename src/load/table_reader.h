/* Reads the compiler's tables from Lua. The current table is the one on top of the stack. */
#pragma once
#include "compiled/read_parts.h"
#include "load/loader.h"
#include "script/errors.h"

/* It reads into the script's arena. */
TableReader table_reader(lua_State *lua);

ItemReader item_condition;

Names read_texts(const TableReader *reader, const char *key);

/* Reads the compiler's result into the script's definition. */
void define_world(Script *script);

/* The parts of a character, each from the character's table. */
void read_clips(TableReader *reader, Character *character);
void read_surface(const TableReader *reader, Character *character);
void read_vmc_skeleton(const TableReader *reader, Character *character);
void read_graph(const TableReader *reader, Character *character);
void read_sequences(const TableReader *reader, Character *character);
void read_mover(const TableReader *reader, Character *character);
void read_hitboxes(const TableReader *reader, Character *character);
