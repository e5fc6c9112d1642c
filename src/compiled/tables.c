#include "compiled/tables.h"

#include <limits.h>

#include "math/exact.h"

static TableValue current(const TableReader *reader)
{
    return reader->source->current(reader);
}

static bool enter(const TableReader *reader, const char *key, int index)
{
    reader->source->enter(reader, key, index);
    TableValue value = current(reader);
    if (reader->record)
        record_enter(reader->record, key, index, value);
    return value.kind == TABLE_NESTED;
}

bool table_enter(const TableReader *reader, const char *key)
{
    return enter(reader, key, 0);
}

bool table_enter_item(const TableReader *reader, int index)
{
    return enter(reader, NULL, index);
}

void table_leave(const TableReader *reader)
{
    if (reader->record && current(reader).kind == TABLE_NESTED)
        record_leave(reader->record);
    reader->source->leave(reader);
}

void table_require(const TableReader *reader, bool holds, const char *key)
{
    if (holds)
        return;
    Error err;
    error_format(&err, "a part's '%s' is not valid", key);
    reader->source->fail(reader, err.message);
}

TableReader table_unrecorded(const TableReader *reader)
{
    TableReader unrecorded = *reader;
    unrecorded.record = NULL;
    return unrecorded;
}

static TableValue peek(const TableReader *reader, const char *key)
{
    reader->source->enter(reader, key, 0);
    TableValue value = current(reader);
    reader->source->leave(reader);
    return value;
}

bool read_flag(const TableReader *reader, const char *key)
{
    bool flag = peek(reader, key).kind != TABLE_ABSENT;
    if (flag && reader->record)
        record_enter(reader->record, key, 0, (TableValue){.kind = TABLE_TRUE});
    return flag;
}

double read_number(const TableReader *reader, const char *key)
{
    TableValue value = peek(reader, key);
    if (value.number != 0 && reader->record)
        record_enter(reader->record, key, 0, value);
    return value.number;
}

static int int_of(double number)
{
    return (int)CLAMP(number, -INT_MAX, INT_MAX);
}

int read_int(const TableReader *reader, const char *key)
{
    return int_of(read_number(reader, key));
}

int read_index(const TableReader *reader, const char *key, int first, int end)
{
    int index = read_int(reader, key);
    table_require(reader, index >= first && index < end, key);
    return index;
}

int *read_indexes(const TableReader *reader, const char *key, int first, int end, int *count)
{
    int *indexes = READ_LIST(reader, key, int, item_int, count);
    for (int i = 0; i < *count; i++)
        table_require(reader, indexes[i] >= first && indexes[i] < end, key);
    return indexes;
}

float read_radians(const TableReader *reader, const char *key)
{
    return (float)(read_number(reader, key) / 180 * PI);
}

Bytes read_bytes_in_place(const TableReader *reader, const char *key)
{
    TableValue value = peek(reader, key);
    if (value.kind == TABLE_TEXT && reader->record)
        record_enter(reader->record, key, 0, value);
    return value.text;
}

static Bytes terminated_copy(Arena *arena, Bytes text)
{
    if (text.data)
        text.data = memcpy(arena_zeroed(arena, text.size + 1), text.data, text.size);
    return text;
}

Bytes read_bytes(const TableReader *reader, const char *key)
{
    return terminated_copy(reader->arena, read_bytes_in_place(reader, key));
}

const char *read_string(const TableReader *reader, const char *key)
{
    return (const char *)read_bytes(reader, key).data;
}

void item_value(const TableReader *reader, void *item)
{
    int cell = read_index(reader, "cell", -1, reader->cells ? reader->cell_count : INT_MAX);
    if (cell >= 0 && reader->cells_read)
        reader->cells_read[cell] = true;
    *(Value *)item = (Value){cell, read_int(reader, "fn"), read_number(reader, "constant"),
                             read_number(reader, "beyond")};
}

Value read_value(const TableReader *reader, const char *key)
{
    Value value = {.cell = -1};
    if (table_enter(reader, key))
        item_value(reader, &value);
    table_leave(reader);
    return value;
}

void read_numbers_into(const TableReader *reader, const char *key, double *numbers, int most)
{
    bool given = table_enter(reader, key);
    for (int i = 0; given && i < most; i++) {
        table_enter_item(reader, i);
        numbers[i] = current(reader).number;
        table_leave(reader);
    }
    table_leave(reader);
}

void item_vec3(const TableReader *reader, void *item)
{
    double numbers[3] = {0};
    reader->source->vector(reader, numbers);
    *(Vec3 *)item = VEC3((float)numbers[0], (float)numbers[1], (float)numbers[2]);
    if (reader->record && current(reader).kind == TABLE_NESTED)
        record_vector(reader->record, numbers);
}

Vec3 read_vec3(const TableReader *reader, const char *key)
{
    Vec3 vector;
    table_enter(reader, key);
    item_vec3(reader, &vector);
    table_leave(reader);
    return vector;
}

int read_choice(const TableReader *reader, const char *key, const char *const *choices)
{
    Bytes text = read_bytes_in_place(reader, key);
    int choice = 0;
    while (choices[choice] && !(text.data && strlen(choices[choice]) == text.size &&
                                bytes_start_with(text, choices[choice])))
        choice++;
    table_require(reader, choices[choice] != NULL, key);
    return choice;
}

void *read_list(const TableReader *reader, const char *key, size_t item_size, ItemReader *read_item,
                int *count)
{
    bool given = table_enter(reader, key);
    int length = current(reader).length;
    table_require(reader, (size_t)length <= INT_MAX / item_size, key);
    char *items = given ? arena_zeroed(reader->arena, item_size * (size_t)length) : NULL;
    for (int i = 0; given && i < length; i++) {
        table_enter_item(reader, i);
        read_item(reader, items + item_size * (size_t)i);
        table_leave(reader);
    }
    table_leave(reader);
    if (count)
        *count = length;
    return items;
}

void read_array(const TableReader *reader, const char *key, size_t item_size, ItemReader *read_item,
                void *items, int count)
{
    table_enter(reader, key);
    table_require(reader, current(reader).length == count, key);
    for (int i = 0; i < count; i++) {
        table_enter_item(reader, i);
        read_item(reader, (char *)items + item_size * (size_t)i);
        table_leave(reader);
    }
    table_leave(reader);
}

void item_double(const TableReader *reader, void *item)
{
    *(double *)item = current(reader).number;
}

void item_float(const TableReader *reader, void *item)
{
    *(float *)item = (float)current(reader).number;
}

void item_int(const TableReader *reader, void *item)
{
    *(int *)item = int_of(current(reader).number);
}

void item_text(const TableReader *reader, void *item)
{
    Bytes text = terminated_copy(reader->arena, current(reader).text);
    *(const char **)item = text.data ? (const char *)text.data : "";
}

Names read_names(const TableReader *reader, const char *key, const char *field)
{
    table_enter(reader, key);
    int count = current(reader).length;
    const char **names = ARENA_NEW(reader->arena, const char *, count);
    for (int i = 0; i < count; i++) {
        table_enter_item(reader, i);
        names[i] = read_string(reader, field);
        table_require(reader, names[i] != NULL, field);
        table_leave(reader);
    }
    table_leave(reader);
    return names_build(reader->arena, names, count);
}

int read_node(const TableReader *reader, const char *key, int least)
{
    int node = read_index(reader, key, least, reader->node_count);
    return node < 0 ? node : reader->joint_of_node[node];
}

int read_joint(const TableReader *reader, const char *key)
{
    int node = read_index(reader, key, 0, reader->node_count + 1);
    return node ? reader->joint_of_node[node - 1] : -1;
}

void item_joint(const TableReader *reader, void *item)
{
    int node = int_of(current(reader).number);
    table_require(reader, node >= 1 && node <= reader->node_count, "joints");
    *(int *)item = reader->joint_of_node[node - 1];
}
