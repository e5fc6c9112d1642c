/* The C closures that a script can make, and so keep. Their state is in their upvalues. */
#pragma once
#include <lua.h>

typedef struct {
    lua_CFunction next;
    int upvalue_count;
    int types[4]; /* of the upvalues */
} Iterator;

/* Saves hold these indexes. */
enum { ITERATOR_COUNT = 3 };
extern const Iterator ITERATORS[ITERATOR_COUNT];

/* The index of the value's kind, or -1 if it is no iterator. */
int iterator_find(lua_State *lua, int index);
