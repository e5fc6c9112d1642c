/* Avatars for the compiler; scripts/animd/compiler/avatar.lua describes the tables. */
#pragma once
#include "rig/avatar.h"
#include "script/reader.h"

/* The entries in a field of the table on top of the stack, in the reader's arena. */
AvatarEntries read_avatar_entries(const Reader *reader, const char *key);

/* native.read_avatar */
int native_read_avatar(lua_State *lua);
