/* A script's state outside vars: how the objects of script/baseline.h have changed, and all that
 * they now lead to. protocol/save.md gives the form. Vars are saved before it and loaded between
 * its two parts, since each may refer to the other's tables. */
#pragma once
#include <lua.h>

#include "wire/fields.h"

typedef enum {
    HEAP_END,
    HEAP_NIL,
    HEAP_FALSE,
    HEAP_TRUE,
    HEAP_INTEGER,
    HEAP_NUMBER,
    HEAP_TEXT,
    HEAP_BASELINE,
    HEAP_VARS,
    HEAP_WORLD,
    HEAP_ACTOR,
    HEAP_AGAIN,
    /* These make an object, which gets the next number. */
    HEAP_PARAMS,
    HEAP_VECTOR,
    HEAP_TABLE,
    HEAP_CLOSURE,
    HEAP_ITERATOR,
    HEAP_DESPAWNED,
} HeapTag;

typedef enum { UPVALUE_OWN, UPVALUE_SHARED } UpvalueTag;
typedef enum { FORM_PLAIN, FORM_VARS_MAP, FORM_VARS_LIST } TableForm;

/* `first` is the PROXY_NUMBER of the first table in the vars that have just been saved. */
void heap_state_save(lua_State *lua, lua_Integer first, Buffer *out);

/* Returns to the baseline, and pushes a table of those of its tables that the saved vars hold, by
 * their numbers from 1. They have been emptied. What other Lua saved is passed over. */
void heap_state_begin_load(lua_State *lua, ByteReader *saved);

/* At `vars` is the list of the vars' tables. Raises an error if the bytes are malformed. */
void heap_state_finish_load(lua_State *lua, ByteReader *saved, int vars);
