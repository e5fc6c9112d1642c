/* Builds the bulk message of protocol/binary.md. */
#include <string.h>

#include "base/bulk_format.h"
#include "client.h"
#include "scan.h"
#include "wire/fields.h"

typedef struct {
    char *name;
    BulkType type;
} Column;

typedef struct {
    int column;
    uint8_t size, bytes[3 * sizeof(float)];
} Value;

typedef struct {
    uint32_t id;
    uint8_t flags;
    float position[3], rotation[4], move[3];
    int first_value; /* its values run to the next entry's first, by ascending column */
} Entry;

struct AnimdBulk {
    char *world;
    bool stamped;
    int64_t tick;
    LIST(Column) columns;
    LIST(Entry) entries;
    LIST(Value) values;
    LIST(uint32_t) skipped;
    const char *error; /* the first misuse, which sending reports */
    Buffer message;
};

AnimdBulk *animd_bulk_new(const char *world)
{
    AnimdBulk *bulk = memory_new(sizeof *bulk);
    bulk->world = memory_copy_text(world ? world : "main");
    return bulk;
}

static void empty(AnimdBulk *bulk)
{
    for (int i = 0; i < bulk->columns.count; i++)
        free(bulk->columns.items[i].name);
    bulk->columns.count = bulk->entries.count = bulk->values.count = 0;
    bulk->error = NULL;
    bulk->stamped = false;
}

void animd_bulk_free(AnimdBulk *bulk)
{
    if (!bulk)
        return;
    empty(bulk);
    free(bulk->world);
    free(bulk->columns.items);
    free(bulk->entries.items);
    free(bulk->values.items);
    free(bulk->skipped.items);
    buffer_free(&bulk->message);
    free(bulk);
}

void animd_bulk_tick(AnimdBulk *bulk, int64_t tick)
{
    bulk->stamped = true;
    bulk->tick = tick;
}

void animd_bulk_set(AnimdBulk *bulk, uint32_t id, const float position[3], const float rotation[4],
                    int32_t teleport)
{
    Entry entry = {.id = id,
                   .flags = (position ? BULK_POSITION : 0) | (rotation ? BULK_ROTATION : 0) |
                            (teleport ? BULK_TELEPORT : 0),
                   .first_value = bulk->values.count};
    if (position)
        memcpy(entry.position, position, sizeof entry.position);
    if (rotation)
        memcpy(entry.rotation, rotation, sizeof entry.rotation);
    LIST_PUSH(bulk->entries, entry);
}

void animd_bulk_move(AnimdBulk *bulk, const float displacement[3])
{
    if (!bulk->entries.count) {
        bulk->error = "animd_bulk_set must come before the actor's move";
        return;
    }
    Entry *entry = &bulk->entries.items[bulk->entries.count - 1];
    entry->flags |= BULK_MOVE;
    memcpy(entry->move, displacement, sizeof entry->move);
}

static int find_column(AnimdBulk *bulk, const char *name, BulkType type)
{
    for (int i = 0; i < bulk->columns.count; i++) {
        if (bulk->columns.items[i].type == type && strcmp(bulk->columns.items[i].name, name) == 0)
            return i;
    }
    if (bulk->columns.count == MAX_BULK_PARAMS)
        return -1;
    LIST_PUSH(bulk->columns, (Column){memory_copy_text(name), type});
    return bulk->columns.count - 1;
}

static void add_value(AnimdBulk *bulk, const char *name, BulkType type, const void *data,
                      size_t size)
{
    Value value = {find_column(bulk, name, type), (uint8_t)size, {0}};
    if (value.column < 0 || !bulk->entries.count) {
        bulk->error = value.column < 0 ? "a bulk message may name at most 255 params"
                                       : "animd_bulk_set must come before the actor's params";
        return;
    }
    memcpy(value.bytes, data, size);
    int at = bulk->entries.items[bulk->entries.count - 1].first_value;
    while (at < bulk->values.count && bulk->values.items[at].column < value.column)
        at++;
    if (at == bulk->values.count || bulk->values.items[at].column != value.column) {
        LIST_PUSH(bulk->values, value);
        memmove(&bulk->values.items[at + 1], &bulk->values.items[at],
                sizeof value * (size_t)(bulk->values.count - 1 - at));
    }
    bulk->values.items[at] = value;
}

void animd_bulk_number(AnimdBulk *bulk, const char *param, double value)
{
    add_value(bulk, param, BULK_F64, &value, sizeof value);
}

void animd_bulk_bool(AnimdBulk *bulk, const char *param, int32_t value)
{
    add_value(bulk, param, BULK_BOOL, &(uint8_t){value != 0}, 1);
}

void animd_bulk_vector(AnimdBulk *bulk, const char *param, const float value[3])
{
    add_value(bulk, param, BULK_VECTOR, value, 3 * sizeof *value);
}

static void write_entry(AnimdBulk *bulk, int index)
{
    Buffer *out = &bulk->message;
    const Entry *entry = &bulk->entries.items[index];
    int end = index + 1 < bulk->entries.count ? entry[1].first_value : bulk->values.count;
    uint8_t present[MAX_BULK_PARAMS / 8 + 1] = {0};
    for (int i = entry->first_value; i < end; i++)
        present[bulk->values.items[i].column / 8] |= 1 << bulk->values.items[i].column % 8;
    buffer_add_u32(out, entry->id);
    buffer_add_byte(out, entry->flags);
    buffer_add(out, entry->position, entry->flags & BULK_POSITION ? sizeof entry->position : 0);
    buffer_add(out, entry->rotation, entry->flags & BULK_ROTATION ? sizeof entry->rotation : 0);
    buffer_add(out, entry->move, entry->flags & BULK_MOVE ? sizeof entry->move : 0);
    buffer_add(out, present, (size_t)(bulk->columns.count + 7) / 8);
    for (int i = entry->first_value; i < end; i++)
        buffer_add(out, bulk->values.items[i].bytes, bulk->values.items[i].size);
}

static Bytes write_message(AnimdBulk *bulk, uint32_t request)
{
    Buffer *out = &bulk->message;
    out->size = 0;
    buffer_add(out, (const uint8_t[]){WIRE_BULK, WIRE_VERSION, bulk->stamped ? BULK_STAMPED : 0, 0},
               4);
    buffer_add_u32(out, request);
    write_text(out, bulk->world);
    buffer_add(out, &bulk->tick, bulk->stamped ? sizeof bulk->tick : 0);
    buffer_add_byte(out, (uint8_t)bulk->columns.count);
    for (int i = 0; i < bulk->columns.count; i++) {
        write_text(out, bulk->columns.items[i].name);
        buffer_add_byte(out, bulk->columns.items[i].type);
    }
    write_varint(out, (uint32_t)bulk->entries.count);
    for (int i = 0; i < bulk->entries.count; i++)
        write_entry(bulk, i);
    return buffer_bytes(out);
}

static uint32_t send_bulk(AnimdClient *client, AnimdBulk *bulk, double deadline)
{
    uint32_t request = client_next_request(client);
    bool sent = (!bulk->error || client_fail(client, "%s", bulk->error)) &&
                client_ensure_connected(client, deadline) &&
                client_send_binary(client, write_message(bulk, request));
    empty(bulk);
    bulk->skipped.count = 0;
    return sent ? request : 0;
}

int32_t animd_call_bulk(AnimdClient *client, AnimdBulk *bulk, double timeout)
{
    double deadline = deadline_after(timeout);
    uint32_t request = send_bulk(client, bulk, deadline);
    const char *result = request ? client_await(client, request, deadline) : NULL;
    if (!result)
        return 0;
    Bytes ids = scan_member((Bytes){(const uint8_t *)result, strlen(result)}, "skipped");
    for (Bytes id; scan_next_item(&ids, !bulk->skipped.count, &id);)
        LIST_PUSH(bulk->skipped, (uint32_t)scan_integer(id));
    return 1;
}

const uint32_t *animd_bulk_skipped(const AnimdBulk *bulk, int32_t *count)
{
    *count = bulk->skipped.count;
    return bulk->skipped.items;
}

uint32_t animd_send_bulk(AnimdClient *client, AnimdBulk *bulk)
{
    return send_bulk(client, bulk, 0);
}
