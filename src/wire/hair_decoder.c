#include "wire/hair_decoder.h"

#include <math.h>

#include "wire/bits.h"
#include "wire/hair_format.h"

enum { MIN_HEAD_BYTES = 37, MIN_STRAND_BYTES = 4 };

/* A few bytes can announce a long strand, so the points of all the heads are bounded. */
enum { MAX_POINTS = 1 << 24 };

void heads_free(DecodedHeads *heads)
{
    for (int i = 0; i < heads->count; i++) {
        DecodedHead *head = &heads->items[i];
        void *owned[] = {head->actor,      head->part, head->joint,    head->counts,
                         head->neighbours, head->at,   head->velocity, head->positions};
        for (int j = 0; j < COUNT_OF(owned); j++)
            free(owned[j]);
    }
    free(heads->items);
    *heads = (DecodedHeads){0};
}

static bool store(int32_t *at, int64_t steps)
{
    *at = (int32_t)steps;
    return steps >= -HEAD_FARTHEST && steps <= HEAD_FARTHEST;
}

static bool read_strand(DecodedHead *head, int strand, BitReader *bits)
{
    int32_t *at = head->at + 3 * strand * head->points;
    int count = head->points - (int)bits_get_code(bits, 0);
    bool valid = count >= 2;
    head->counts[strand] = (uint8_t)count;
    for (int i = 0; i < HEAD_NEIGHBOURS; i++) {
        int32_t neighbour = (int32_t)bits_get(bits, bit_length((uint32_t)head->strand_count));
        head->neighbours[HEAD_NEIGHBOURS * strand + i] = neighbour;
        valid &= neighbour < head->strand_count;
    }
    for (int i = 0; i < 3; i++)
        valid &= store(at + i, unzigzag(bits_get_code(bits, ROOT_ORDER)));
    int order = (int)bits_get(bits, ORDER_BITS);
    for (int i = 3; valid && i < 3 * count; i++)
        valid = store(at + i, (int64_t)unzigzag(bits_get_code(bits, order)) + at[i - 3] +
                                  (i < 6 ? 0 : at[i - 3] - at[i - 6]));
    return valid;
}

static bool move_strand(DecodedHead *head, int strand, BitReader *bits)
{
    int32_t *at = head->at + 3 * strand * head->points;
    int32_t *velocity = head->velocity + 3 * strand * head->points;
    uint32_t motion = bits_get(bits, MOTION_BITS);
    if (motion != MOTION_COAST)
        memset(velocity, 0, 3 * sizeof *velocity * head->counts[strand]);
    if (motion == MOTION_NONE || motion > MOTION_COAST)
        return motion == MOTION_NONE;
    int order = (int)bits_get(bits, ORDER_BITS);
    int64_t miss[3] = {0};
    for (int i = 3; i < 3 * head->counts[strand]; i += 3) {
        for (int axis = 0; axis < 3; axis++) {
            miss[axis] += unzigzag(bits_get_code(bits, order));
            int64_t move = velocity[i + axis] + miss[axis];
            velocity[i + axis] = (int32_t)move;
            if (!store(at + i + axis, at[i + axis] + move))
                return false;
        }
    }
    return true;
}

static void place_strand(DecodedHead *head, int strand)
{
    int first = 3 * strand * head->points, count = 3 * head->counts[strand];
    float *positions = head->positions + first;
    for (int i = 0; i < count; i++)
        positions[i] = (float)head->at[first + i] * head->step;
    for (int i = count; i < 3 * head->points; i++)
        positions[i] = positions[i - 3];
}

static bool read_strands(DecodedHead *head, bool whole, ByteReader *reader)
{
    BitReader bits = {.bytes = reader->rest};
    for (int strand = 0; strand < head->strand_count; strand++) {
        if (!(whole ? read_strand : move_strand)(head, strand, &bits) || bits_failed(&bits))
            return false;
        place_strand(head, strand);
    }
    size_t used = (bits.at + 7) / 8;
    reader->rest = (Bytes){reader->rest.data + used, reader->rest.size - used};
    return true;
}

static bool read_layout(DecodedHead *head, int room, ByteReader *reader, Error *err)
{
    head->actor = read_text_into(reader, NULL);
    head->part = read_text_into(reader, NULL);
    head->joint = read_text_into(reader, NULL);
    head->step = read_f32(reader);
    head->strand_count = read_count(reader, MIN_STRAND_BYTES);
    head->points = read_u8(reader);
    if (!(head->step > 0 && head->step <= 2) || head->strand_count < 1 ||
        head->strand_count > HEAD_MAX_STRANDS || head->points < 2 || head->points > HEAD_MAX_POINTS)
        return FAIL(err, "the hair of actor %u has a step or size that is out of range", head->id);
    if (head->strand_count * head->points > room)
        return FAIL(err, "the stream has more hair than this decoder holds");
    size_t strands = (size_t)head->strand_count, numbers = 3 * strands * (size_t)head->points;
    head->counts = memory_new(strands);
    head->neighbours = memory_new(sizeof(int32_t) * HEAD_NEIGHBOURS * strands);
    head->at = memory_new(sizeof(int32_t) * numbers);
    head->velocity = memory_new(sizeof(int32_t) * numbers);
    head->positions = memory_new(sizeof(float) * numbers);
    return true;
}

static uint64_t key_of(const DecodedHead *head)
{
    return head_key(head->id, head->number);
}

/* Takes over what the last frame had of this head. */
static bool take_last(DecodedHead *head, DecodedHeads *last, int *cursor, Error *err)
{
    while (*cursor < last->count && key_of(&last->items[*cursor]) < key_of(head))
        ++*cursor;
    if (*cursor == last->count || key_of(&last->items[*cursor]) != key_of(head))
        return FAIL(err, "the hair of actor %u moves, but was never sent whole", head->id);
    *head = last->items[*cursor];
    last->items[(*cursor)++] = (DecodedHead){0};
    return true;
}

static bool read_heads(DecodedHeads *heads, DecodedHeads *last, ByteReader *reader, Error *err)
{
    int count = read_count(reader, MIN_HEAD_BYTES), cursor = 0, room = MAX_POINTS;
    for (int i = 0; i < count; i++) {
        LIST_PUSH(*heads, (DecodedHead){.id = read_varint(reader)});
        DecodedHead *head = &heads->items[i];
        head->number = read_varint(reader);
        uint8_t flags = read_u8(reader);
        if (flags > HEAD_WHOLE || (i && key_of(head) <= key_of(head - 1)))
            return FAIL(err, "the hair of actor %u is out of order, or has an unknown flag",
                        head->id);
        if (!flags && !take_last(head, last, &cursor, err))
            return false;
        head->teleports = read_varint(reader);
        read_into(reader, head->place, sizeof head->place);
        if (flags && !read_layout(head, room, reader, err))
            return false;
        room -= head->strand_count * head->points;
        if (reader->failed || !read_strands(head, flags, reader))
            return FAIL(err, "the hair of actor %u is cut short or malformed", head->id);
    }
    return !reader->rest.size || FAIL(err, "the frame goes on after its last head of hair");
}

bool heads_read(DecodedHeads *heads, ByteReader *reader, Error *err)
{
    DecodedHeads last = *heads;
    *heads = (DecodedHeads){0};
    bool valid = read_heads(heads, &last, reader, err);
    heads_free(&last);
    return valid;
}
