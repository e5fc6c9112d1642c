#include "session/bulk_message.h"

#include <string.h>

#include "wire/bulk_format.h"
#include "wire/fields.h"

enum { MIN_ENTRY_SIZE = 5 };

_Static_assert(MAX_BULK_PARAMS <= UINT8_MAX, "a BulkInput counts and indexes params in bytes");

typedef struct {
    ByteReader reader;
    BulkType types[MAX_BULK_PARAMS];
    BulkInput bulk;
    uint8_t *columns; /* these two are the bulk's, to write through */
    double *numbers;
} BulkDecoder;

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

static bool read_param_names(BulkDecoder *decoder, Arena *arena, Error *err)
{
    static const GivenKind kinds[] = {[BULK_F32] = GIVEN_NUMBER,
                                      [BULK_F64] = GIVEN_NUMBER,
                                      [BULK_BOOL] = GIVEN_BOOL,
                                      [BULK_VECTOR] = GIVEN_VECTOR};
    int count = read_u8(&decoder->reader);
    NamedParam *params = ARENA_NEW(arena, NamedParam, count);
    decoder->bulk.params = (NamedParams){params, count};
    for (int i = 0; i < count; i++) {
        params[i].name = read_text_into(&decoder->reader, arena);
        uint8_t type = read_u8(&decoder->reader);
        if (type > BULK_VECTOR)
            return FAIL(err, "param '%.255s' has the unknown type %d", params[i].name, type);
        decoder->types[i] = (BulkType)type;
        params[i].value.kind = kinds[type];
    }
    return check_whole(&decoder->reader, err);
}

static void read_numbers(BulkDecoder *decoder, BulkType type, int count)
{
    ByteReader *reader = &decoder->reader;
    for (int i = 0; i < count && !reader->failed; i++) {
        double number = type == BULK_BOOL  ? (double)(read_u8(reader) != 0)
                        : type == BULK_F64 ? read_f64(reader)
                                           : (double)read_f32(reader);
        decoder->numbers[decoder->bulk.number_count++] = number;
    }
}

static bool read_params(BulkDecoder *decoder, BulkActor *actor, Error *err)
{
    uint8_t present[MAX_BULK_PARAMS / 8 + 1];
    int count = decoder->bulk.params.count, bytes = (count + 7) / 8;
    read_into(&decoder->reader, present, (size_t)bytes);
    for (int column = 0; column < 8 * bytes && !decoder->reader.failed; column++) {
        if (!(present[column / 8] >> column % 8 & 1))
            continue;
        if (column >= count)
            return FAIL(err, "it sets param number %d of %d", column + 1, count);
        BulkType type = decoder->types[column];
        decoder->columns[decoder->bulk.column_count++] = (uint8_t)column;
        actor->param_count++;
        read_numbers(decoder, type, type == BULK_VECTOR ? 3 : 1);
    }
    return check_whole(&decoder->reader, err);
}

static bool read_change(BulkDecoder *decoder, BulkActor *actor, Error *err)
{
    uint8_t flags = read_u8(&decoder->reader);
    if (flags & ~(BULK_POSITION | BULK_ROTATION | BULK_TELEPORT))
        return FAIL(err, "it has unknown flags, 0x%02x", flags);
    actor->has_position = flags & BULK_POSITION;
    actor->has_rotation = flags & BULK_ROTATION;
    actor->teleport = flags & BULK_TELEPORT;
    read_numbers(decoder, BULK_F32, 3 * actor->has_position + 4 * actor->has_rotation);
    return read_params(decoder, actor, err);
}

static bool read_actors(BulkDecoder *decoder, World *world, Arena *arena, Error *err)
{
    ByteReader *reader = &decoder->reader;
    BulkInput *bulk = &decoder->bulk;
    bulk->actor_count = read_count(reader, MIN_ENTRY_SIZE);
    BulkActor *actors = ARENA_NEW(arena, BulkActor, bulk->actor_count);
    bulk->actors = actors;
    /* Each value takes at least a byte, apart from one at which the reader fails. */
    size_t values = MIN(reader->rest.size + 1,
                        (size_t)bulk->actor_count * (7 + 3 * (size_t)bulk->params.count));
    bulk->columns = decoder->columns = ARENA_TAKE(arena, uint8_t, values);
    bulk->numbers = decoder->numbers = ARENA_TAKE(arena, double, values);
    for (int i = 0; i < bulk->actor_count; i++) {
        actors[i].public_id = read_u32(reader);
        if (!check_whole(reader, err))
            return false;
        if (!read_change(decoder, &actors[i], err))
            return world && bulk_input_fail_at(world, actors[i].public_id, err);
    }
    if (reader->rest.size)
        return FAIL(err, "the bulk message has %zu bytes after its last actor", reader->rest.size);
    return check_whole(reader, err);
}

bool bulk_read_input(Bytes message, World *world, Arena *arena, Input *input, Error *err)
{
    BulkDecoder decoder = {.reader.rest = message};
    BulkHeader header;
    if (!read_header(&decoder.reader, &header, err) || !read_param_names(&decoder, arena, err) ||
        !read_actors(&decoder, world, arena, err))
        return false;
    *input =
        (Input){INPUT_BULK, header.stamped, header.tick, .bulk = decoder.bulk, .encoded = message};
    return true;
}
