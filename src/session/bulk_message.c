#include "session/bulk_message.h"

#include <string.h>

#include "wire/fields.h"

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

static bool read_param_names(ByteReader *reader, Arena *arena, BulkInput *bulk, Error *err)
{
    size_t count = read_u8(reader), size = 0;
    uint8_t *types = ARENA_TAKE(arena, uint8_t, count);
    Bytes names[MAX_BULK_PARAMS];
    for (size_t i = 0; i < count; i++) {
        names[i] = read_text(reader);
        size += names[i].size + 1;
        types[i] = read_u8(reader);
        if (types[i] > BULK_VECTOR)
            return FAIL(err, "param '%.*s' has the unknown type %d",
                        (int)MIN(names[i].size, MAX_NAME_LENGTH), names[i].data, types[i]);
    }
    uint8_t *next = ARENA_NEW(arena, uint8_t, size);
    *bulk = (BulkInput){.types = {types, count}, .names = {next, size}};
    for (size_t i = 0; i < count; next += names[i++].size + 1)
        memcpy(next, names[i].data, names[i].size);
    return true;
}

bool bulk_read_input(Bytes message, World *world, Arena *arena, Input *input, Error *err)
{
    ByteReader reader = {.rest = message};
    BulkHeader header;
    BulkInput bulk;
    if (!read_header(&reader, &header, err) || !read_param_names(&reader, arena, &bulk, err))
        return false;
    int count = read_count(&reader, MIN_BULK_ENTRY);
    bulk.entries = reader.rest;
    *input = (Input){INPUT_BULK, header.stamped, header.tick, .bulk = bulk, .encoded = message};
    return check_whole(&reader, err) && bulk_input_check_layout(&bulk, count, world, err);
}
