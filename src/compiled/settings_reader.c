/* Lets a stage or a blend node read its settings from the compiler's table. */
#include "compiled/tables.h"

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

static void require(const SettingsReader *reader, bool holds, const char *key)
{
    table_require(reader->table, holds, key);
}

SettingsReader settings_reader(const TableReader *reader)
{
    return (SettingsReader){reader->arena, reader->skeleton, reader->scale, flag,
                            number,        numbers,          choice,        joint,
                            joints,        require,          reader};
}
