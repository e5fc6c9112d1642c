/* The userdata that stands for an actor in Lua. script/handles.h makes them. */
#pragma once
#include <lua.h>

#include "world/world.h"

/* Its address tells these from other userdata. */
extern const char ACTOR_KIND;

typedef struct {
    const void *kind;
    Actor *actor; /* NULL once it has despawned */
    uint32_t id;
} ActorHandle;

/* NULL if the value is not an actor. */
static inline ActorHandle *handle_test_actor(lua_State *lua, int index)
{
    ActorHandle *handle = lua_touserdata(lua, index);
    return handle && lua_rawlen(lua, index) == sizeof *handle && handle->kind == &ACTOR_KIND
               ? handle
               : NULL;
}
