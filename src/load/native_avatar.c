/* Avatars for the compiler; scripts/animd/compiler/avatar.lua describes the tables. */
#include "derive/model_avatar.h"
#include "load/native.h"
#include "script/fields.h"

static void item_entry(const TableReader *reader, void *item)
{
    AvatarEntry *entry = item;
    entry->name = read_string(reader, "name");
    entry->is_chain = read_flag(reader, "is_chain");
    entry->joints = READ_LIST(reader, "joints", const char *, item_text, &entry->joint_count);
}

AvatarEntries read_avatar_entries(const TableReader *reader, const char *key)
{
    AvatarEntries entries;
    entries.items = READ_LIST(reader, key, AvatarEntry, item_entry, &entries.count);
    return entries;
}

static void set_bones(lua_State *lua, const Avatar *avatar)
{
    lua_newtable(lua);
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar->bones[bone] < 0)
            continue;
        set_integer(lua, human_bone_name(bone), avatar->skeleton->nodes[avatar->bones[bone]] + 1);
    }
    lua_setfield(lua, -2, "bones");
}

static void set_chains(lua_State *lua, const Avatar *avatar)
{
    lua_newtable(lua);
    for (int index = 0; index < avatar->chain_count; index++) {
        const AvatarChain *chain = &avatar->chains[index];
        if (chain->count == 0)
            continue;
        lua_newtable(lua);
        for (int i = 0; i < chain->count; i++) {
            lua_pushinteger(lua, avatar->skeleton->nodes[chain->joints[i]] + 1);
            lua_rawseti(lua, -2, i + 1);
        }
        lua_setfield(lua, -2, chain->name);
    }
    lua_setfield(lua, -2, "chains");
    lua_newtable(lua);
    for (int i = 0; i < avatar->gap_count; i++) {
        set_text(lua, avatar->gaps[i].name, avatar->gaps[i].reason);
    }
    lua_setfield(lua, -2, "gaps");
}

int native_read_avatar(lua_State *lua)
{
    Script *script = script_of(lua);
    ArenaMark mark = arena_mark(&script->arena);
    TableReader reader = table_reader(lua);
    const Model *model = script->loader->models.items[read_int(&reader, "model")].model;
    Error err;
    const Avatar *avatar =
        model_avatar(reader.arena, model, read_avatar_entries(&reader, "entries"), &err);
    if (avatar) {
        lua_newtable(lua);
        set_bones(lua, avatar);
        set_chains(lua, avatar);
        vector_push_floats(lua, avatar->facing.raw, 4);
        lua_setfield(lua, -2, "facing");
    }
    arena_rewind(&script->arena, mark);
    return avatar ? 1 : native_push_failure(lua, &err);
}
