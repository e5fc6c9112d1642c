#include "load/settings.h"

static int joint_of(const TableReader *reader, int node)
{
    return node > 0 ? reader->joint_of_node[node - 1] : -1;
}

int read_joint(const TableReader *reader, const char *key)
{
    return joint_of(reader, read_int(reader, key));
}

void item_joint(const TableReader *reader, void *item)
{
    *(int *)item = joint_of(reader, (int)lua_tointeger(reader->lua, -1));
}

static bool flag(const SettingsReader *reader, const char *key)
{
    return read_flag(reader->table, key);
}

static double number(const SettingsReader *reader, const char *key)
{
    return read_number(reader->table, key);
}

static const double *numbers(const SettingsReader *reader, const char *key, int *count)
{
    return READ_LIST(reader->table, key, double, item_double, count);
}

static int choice(const SettingsReader *reader, const char *key, const char *const *choices)
{
    return read_choice(reader->table, key, choices);
}

static int joint(const SettingsReader *reader, const char *key)
{
    return read_joint(reader->table, key);
}

static const int *joints(const SettingsReader *reader, const char *key, int *count)
{
    return READ_LIST(reader->table, key, int, item_joint, count);
}

SettingsReader settings_reader(const TableReader *reader)
{
    return (SettingsReader){reader->arena, reader->skeleton, reader->scale, flag,   number,
                            numbers,       choice,           joint,         joints, reader};
}

void set_name_list(lua_State *lua, const char *key, const char *const *names)
{
    lua_newtable(lua);
    for (int i = 0; names[i]; i++) {
        lua_pushstring(lua, names[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, key);
}
