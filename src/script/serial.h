/* Serial numbers, which order tables and functions where Lua has only their addresses. They rise as
 * objects are made: first all that is made while loading, then the vars that each actor starts
 * with, in spawn order, and then all that is made while running. Only their order matters. */
#pragma once
#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/slabs.h"

/* New objects get even numbers, which leaves one for the copy that a restore makes of each. */
enum { SERIAL_STEP = 2 };

#define FIRST_RUNNING_SERIAL ((uint64_t)1 << 63)

/* The allocator adds room for the number to the end of each table and closure. */
static inline uint64_t *serial_place(const void *object)
{
    return (uint64_t *)((char *)object + slabs_block_size(object)) - 1;
}

/* Whether the value is a table or a closure. A C function without upvalues is neither. */
bool serial_exists(lua_State *lua, int index);
uint64_t serial_get(lua_State *lua, int index);

/* Gives a table that a restore has made the number that its original had. */
void serial_restore(lua_State *lua, int index, uint64_t serial);

/* Numbers the vars on top of the stack, which were made from the defaults of an actor, or with an
 * `id` of 0 of the world, since the next number was `start`. They are made when first needed, which
 * may depend on what a client asks. */
void serial_number_defaults(lua_State *lua, uint32_t id, uint64_t start);
