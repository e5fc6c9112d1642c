#include "rpc/bulk.h"

#include <string.h>

#include "wire/bulk_format.h"
#include "wire/fields.h"

enum { SMALLEST_ENTRY = 5 };

/* The params that a message names. */
typedef struct {
    int count;
    const char *names[MAX_BULK_PARAMS];
    BulkType types[MAX_BULK_PARAMS];
    /* For each character and name, the param's index plus one, once it has been looked up. */
    int *indexes;
} Columns;

/* One actor's part of a message. */
typedef struct {
    Actor *actor;
    ActorChange change;
    double position[3], rotation[4];
    ParamWrite writes[MAX_BULK_PARAMS];
} Entry;

static bool check_whole(const ByteReader *reader, Error *err)
{
    return !reader->failed || FAIL(err, "the bulk message is cut short or malformed");
}

static bool read_header(ByteReader *reader, BulkHeader *header, Error *err)
{
    uint8_t start[4];
    read_into(reader, start, sizeof start);
    *header = (BulkHeader){0};
    if (!reader->failed && (start[0] != WIRE_BULK || start[1] != WIRE_VERSION))
        return FAIL(err,
                    "a client's binary message must have type %d and version %d, not %d and %d",
                    WIRE_BULK, WIRE_VERSION, start[0], start[1]);
    header->request = read_u32(reader);
    Bytes world = read_text(reader);
    if (start[2] > BULK_STAMPED || start[3])
        return FAIL(err, "bytes 2 and 3 of a bulk message must be 0, or 1 and 0 if it has a tick");
    header->stamped = start[2] == BULK_STAMPED;
    if (header->stamped)
        read_into(reader, &header->tick, sizeof header->tick);
    if (header->tick < 0 || header->tick > (int64_t)1 << 53)
        return FAIL(err, "the tick of a bulk message can be at most 2^53");
    if (world.size > MAX_NAME_LENGTH)
        return FAIL(err, "a world's name is at most %d bytes", MAX_NAME_LENGTH);
    memcpy(header->world, world.data, world.size);
    return check_whole(reader, err);
}

bool bulk_read_header(Bytes message, BulkHeader *header, Error *err)
{
    return read_header(&(ByteReader){.rest = message}, header, err);
}

static bool read_columns(ByteReader *reader, Columns *columns, Arena *scratch, Error *err)
{
    columns->count = read_u8(reader);
    for (int i = 0; i < columns->count; i++) {
        columns->names[i] = read_text_into(reader, scratch);
        uint8_t type = read_u8(reader);
        columns->types[i] = (BulkType)type;
        if (type > BULK_VECTOR)
            return FAIL(err, "param '%.255s' has the unknown type %d", columns->names[i], type);
    }
    return check_whole(reader, err);
}

static void read_floats(ByteReader *reader, double *numbers, int count)
{
    for (int i = 0; i < count; i++)
        numbers[i] = read_f32(reader);
}

static ParamValue read_value(ByteReader *reader, BulkType type)
{
    if (type == BULK_BOOL)
        return (ParamValue){GIVEN_BOOL, {read_u8(reader) != 0}};
    if (type == BULK_F64)
        return (ParamValue){GIVEN_NUMBER, {read_f64(reader)}};
    ParamValue value = {.kind = type == BULK_VECTOR ? GIVEN_VECTOR : GIVEN_NUMBER};
    read_floats(reader, value.numbers, type == BULK_VECTOR ? 3 : 1);
    return value;
}

static int find_param(Columns *columns, int column, const Actor *actor, Error *err)
{
    int character = (int)(actor->character - actor->world->definition->characters);
    int *known = &columns->indexes[character * columns->count + column];
    if (!*known)
        *known = 1 + names_require(&actor->character->graph.param_names, "param",
                                   columns->names[column], err);
    return *known - 1;
}

static bool read_params(ByteReader *reader, Columns *columns, Entry *entry, Error *err)
{
    uint8_t present[MAX_BULK_PARAMS / 8 + 1];
    int bytes = (columns->count + 7) / 8;
    read_into(reader, present, (size_t)bytes);
    for (int column = 0; column < 8 * bytes; column++) {
        if (!(present[column / 8] >> column % 8 & 1))
            continue;
        if (column >= columns->count)
            return FAIL(err, "it sets param number %d of %d", column + 1, columns->count);
        int param = find_param(columns, column, entry->actor, err);
        if (param < 0)
            return false;
        entry->writes[entry->change.param_count++] =
            (ParamWrite){param, read_value(reader, columns->types[column])};
    }
    return check_whole(reader, err);
}

static bool read_change(ByteReader *reader, Columns *columns, Entry *entry, Error *err)
{
    uint8_t flags = read_u8(reader);
    if (flags & ~(BULK_POSITION | BULK_ROTATION | BULK_TELEPORT))
        return FAIL(err, "it has unknown flags, 0x%02x", flags);
    entry->change = (ActorChange){.params = entry->writes,
                                  .position = flags & BULK_POSITION ? entry->position : NULL,
                                  .rotation = flags & BULK_ROTATION ? entry->rotation : NULL,
                                  .teleport = flags & BULK_TELEPORT};
    read_floats(reader, entry->position, entry->change.position ? 3 : 0);
    read_floats(reader, entry->rotation, entry->change.rotation ? 4 : 0);
    return read_params(reader, columns, entry, err);
}

static bool run_entries(World *world, ByteReader reader, Columns *columns, bool apply, Error *err)
{
    Entry entry;
    for (int left = read_count(&reader, SMALLEST_ENTRY); left > 0; left--) {
        uint32_t id = read_u32(&reader);
        entry.actor = world_actor_with_public_id(world, id);
        if (!entry.actor)
            return check_whole(&reader, err) && FAIL(err, "no actor has the id %u", id);
        if (!read_change(&reader, columns, &entry, err) ||
            !(apply ? actor_change(entry.actor, &entry.change, err)
                    : actor_can_change(entry.actor, &entry.change, err)))
            return FAIL_IN(err, "actor '%s' (id %u): ", entry.actor->name, id);
    }
    if (reader.rest.size)
        return FAIL(err, "the bulk message has %zu bytes after its last actor", reader.rest.size);
    return check_whole(&reader, err);
}

static bool run_message(World *world, Bytes message, bool apply, Error *err)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    ByteReader reader = {.rest = message};
    BulkHeader header;
    Columns columns;
    bool done = read_header(&reader, &header, err) && read_columns(&reader, &columns, scratch, err);
    if (done) {
        int cells = world->definition->character_names.count * columns.count;
        columns.indexes = ARENA_NEW(scratch, int, cells);
        done = run_entries(world, reader, &columns, false, err) &&
               (!apply || run_entries(world, reader, &columns, true, err));
    }
    arena_rewind(scratch, mark);
    return done;
}

bool bulk_check(World *world, Bytes message, Error *err)
{
    return run_message(world, message, false, err);
}

bool bulk_apply(World *world, Bytes message, Error *err)
{
    return run_message(world, message, true, err);
}
