/* Validates the datums (base/datum.h) in a save, since they are later read without checks. */
#include <string.h>

#include "base/datum.h"
#include "save/parts.h"

_Static_assert(DATUM_TEXT == 5 && DATUM_END == 10, "saves hold these numbers");

enum { DEEPEST = 2 * DATUM_MAX_DEPTH + 2 };

static bool take_item(Bytes *rest, DatumItem *item)
{
    static const size_t sizes[DATUM_END + 1] = {[DATUM_INTEGER] = 8,
                                                [DATUM_NUMBER] = 8,
                                                [DATUM_TEXT] = 4,
                                                [DATUM_VECTOR] = 24,
                                                [DATUM_QUATERNION] = 32};
    if (!rest->size || rest->data[0] > DATUM_END || rest->size <= sizes[rest->data[0]])
        return false;
    uint32_t length = 0;
    if (rest->data[0] == DATUM_TEXT)
        memcpy(&length, rest->data + 1, sizeof length);
    if (length >= rest->size - sizes[rest->data[0]])
        return false;
    *item = datum_next(rest);
    return true;
}

static bool take_end(Bytes *rest)
{
    return rest->size && rest->data[0] == DATUM_END && datum_next(rest).kind == DATUM_END;
}

static bool is_table(DatumKind kind)
{
    return kind == DATUM_LIST || kind == DATUM_MAP;
}

static bool take_value(Bytes *rest, int depth)
{
    DatumItem item;
    if (depth > DEEPEST || !take_item(rest, &item) || item.kind == DATUM_END)
        return false;
    while (is_table(item.kind) && !take_end(rest)) {
        bool has_key = item.kind == DATUM_MAP;
        if (has_key && (!rest->size || is_table(rest->data[0]) || !take_value(rest, depth + 1)))
            return false;
        if (!take_value(rest, depth + 1))
            return false;
    }
    return true;
}

bool datum_is_valid(Bytes datum)
{
    return !datum.size || (take_value(&datum, 0) && !datum.size);
}

/* For each table so far, whether its entries are being read. One that holds itself is refused. */
typedef LIST(bool) OpenTables;

static bool take_entries(Bytes *rest, OpenTables *open, int table, int depth);

static bool take_var(Bytes *rest, OpenTables *open, int depth)
{
    DatumItem item, number;
    if (!take_item(rest, &item) || item.kind == DATUM_END)
        return false;
    if (item.kind != DATUM_NIL && !is_table(item.kind))
        return true;
    if (!take_item(rest, &number) || number.kind != DATUM_INTEGER || number.integer < 0)
        return false;
    if (item.kind == DATUM_NIL)
        return number.integer < open->count && !open->items[number.integer];
    LIST_PUSH(*open, false);
    return number.integer <= INT16_MAX && take_entries(rest, open, open->count - 1, depth + 1);
}

static bool take_entries(Bytes *rest, OpenTables *open, int table, int depth)
{
    open->items[table] = true;
    while (!take_end(rest)) {
        bool has_plain_key = rest->size && rest->data[0] != DATUM_NIL && !is_table(rest->data[0]);
        if (depth > DEEPEST || !has_plain_key || !take_var(rest, open, depth) ||
            !take_var(rest, open, depth))
            return false;
    }
    open->items[table] = false;
    return true;
}

bool all_vars_are_valid(Bytes vars, int actor_count)
{
    OpenTables open = {0};
    DatumItem heap_state; /* which is checked as it is loaded */
    bool valid = !vars.size || vars.data[0] != DATUM_TEXT || take_item(&vars, &heap_state);
    for (int owner = -1; valid && owner < actor_count; owner++) {
        DatumItem has_vars;
        valid = take_item(&vars, &has_vars);
        if (valid && has_vars.kind == DATUM_TRUE)
            LIST_PUSH(open, false);
    }
    for (int table = 0, owners = open.count; valid && table < owners; table++)
        valid = take_entries(&vars, &open, table, 0);
    free(open.items);
    for (DatumItem serial; valid && vars.size;)
        valid = take_item(&vars, &serial) && serial.kind == DATUM_INTEGER;
    return valid;
}
