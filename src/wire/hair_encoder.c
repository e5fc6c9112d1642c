#include "wire/hair_encoder.h"

#include "wire/bits.h"
#include "wire/fields.h"
#include "wire/hair_format.h"

_Static_assert((int)HAIR_MAX_POINTS <= HEAD_MAX_POINTS, "every strand can be sent");

/* Rounding to steps of this many times the precision leaves a point within it, with a little to
 * spare: the diagonal of half a step is the square root of 3/4. */
static const double STEP_PER_PRECISION = 1.15;

enum { STRAND_NUMBERS = 3 * HAIR_MAX_POINTS, MAX_STRAND_BYTES = 8 * STRAND_NUMBERS + 32 };

/* A head as its subscribers have it. */
typedef struct {
    uint64_t key;
    const Hair *hair;
    int strand_count;
    int32_t *at, *velocity; /* in steps; three for each of the hair's `points` of each strand */
    int *neighbours;
    bool knows_velocity; /* a key frame has none */
} Sent;

typedef LIST(Sent) SentList;

struct HairEncoder {
    double share;
    float step;
    SentList last, next;
};

typedef struct {
    const Actor *actor;
    HairPart part;
    HairPlace place;
    Sent *sent;
} Head;

HairEncoder *hair_encoder_new(double share, double precision)
{
    HairEncoder *encoder = memory_new(sizeof *encoder);
    *encoder = (HairEncoder){share, .step = (float)(STEP_PER_PRECISION * precision)};
    return encoder;
}

static void forget_last(HairEncoder *encoder)
{
    for (int i = 0; i < encoder->last.count; i++) {
        free(encoder->last.items[i].at);
        free(encoder->last.items[i].neighbours);
    }
    encoder->last.count = 0;
}

void hair_encoder_free(HairEncoder *encoder)
{
    if (!encoder)
        return;
    forget_last(encoder);
    free(encoder->last.items);
    free(encoder->next.items);
    free(encoder);
}

static Sent meet(const HairEncoder *encoder, uint64_t key, const Hair *hair)
{
    int count = MAX((int)ceil(encoder->share * hair->strand_count - 1e-9), 1);
    size_t numbers = 3 * (size_t)count * (size_t)hair->points;
    Sent sent = {key, hair, count, memory_new(2 * sizeof(int32_t) * numbers),
                 .neighbours = memory_new(sizeof(int) * HEAD_NEIGHBOURS * (size_t)count)};
    sent.velocity = sent.at + numbers;
    for (int i = 0; i < count; i++) {
        int nearest[HAIR_GUIDES];
        hair_find_nearest(hair, i, count, nearest);
        memcpy(sent.neighbours + HEAD_NEIGHBOURS * i, nearest, sizeof(int) * HEAD_NEIGHBOURS);
    }
    return sent;
}

static void quantise(const Hair *hair, const Row *traced, int strand, float step, int32_t *at)
{
    const Row *rows = traced + 3 * (strand / LANES) * hair->points;
    float per_step = 1 / step;
    for (int i = 0; i < 3 * hair->strands[strand].points; i++) {
        float steps = rows[i].lane[strand % LANES] * per_step;
        steps = steps > -HEAD_FARTHEST ? MIN(steps, HEAD_FARTHEST) : -HEAD_FARTHEST;
        at[i] = (int32_t)(steps + copysignf(0.5f, steps));
    }
}

/* Writes the codes of every point but the root, at the order that suits their sum. */
static void put_codes(BitWriter *bits, const uint32_t *codes, int count, uint64_t sum)
{
    int order = bit_length((uint32_t)(2 * sum / (3 * (uint64_t)count - 9)));
    order = MIN(order, (1 << ORDER_BITS) - 1);
    BitWriter writer = *bits;
    bits_put(&writer, (uint64_t)order, ORDER_BITS);
    for (int i = 3; i < count; i++)
        bits_put_code(&writer, codes[i], order);
    *bits = writer;
}

/* Each point is predicted to miss as the one before it did. */
static void put_motion(BitWriter *bits, const int32_t *moves, const int32_t *velocity, int count,
                       bool may_coast)
{
    uint32_t held[STRAND_NUMBERS], coasted[STRAND_NUMBERS];
    uint64_t held_sum = 0, coasted_sum = 0;
    for (int i = 3; i < count; i++) {
        int32_t bend = moves[i] - moves[i - 3];
        held_sum += held[i] = zigzag(bend);
        coasted_sum += coasted[i] = zigzag(bend - (velocity[i] - velocity[i - 3]));
    }
    bool coasts = may_coast && coasted_sum < held_sum;
    bits_put(bits, !held_sum ? MOTION_NONE : coasts ? MOTION_COAST : MOTION_HOLD, MOTION_BITS);
    if (held_sum)
        put_codes(bits, coasts ? coasted : held, count, coasts ? coasted_sum : held_sum);
}

/* Each point is predicted to go straight on. */
static void put_strand(BitWriter *bits, const Sent *sent, int strand)
{
    const int32_t *at = sent->at + 3 * strand * sent->hair->points;
    int points = sent->hair->strands[strand].points;
    bits_put_code(bits, (uint32_t)(sent->hair->points - points), 0);
    for (int i = 0; i < HEAD_NEIGHBOURS; i++)
        bits_put(bits, (uint64_t)sent->neighbours[HEAD_NEIGHBOURS * strand + i],
                 bit_length((uint32_t)sent->strand_count));
    for (int i = 0; i < 3; i++)
        bits_put_code(bits, zigzag(at[i]), ROOT_ORDER);
    uint32_t codes[STRAND_NUMBERS];
    uint64_t sum = 0;
    for (int i = 3; i < 3 * points; i++)
        sum += codes[i] = zigzag(at[i] - at[i - 3] - (i < 6 ? 0 : at[i - 3] - at[i - 6]));
    put_codes(bits, codes, 3 * points, sum);
}

/* Makes room for another strand after the bits so far. */
static void make_room(Buffer *out, BitWriter *bits)
{
    out->size = bits->at ? (size_t)(bits->at - out->data) : out->size;
    bits->at = buffer_reserve(out, MAX_STRAND_BYTES);
}

static void write_start(Buffer *out, const Head *head, uint8_t flags)
{
    write_varint(out, head->actor->public_id);
    write_varint(out, (uint32_t)head->sent->key);
    buffer_add_byte(out, flags);
    write_varint(out, head->actor->teleports);
    buffer_add(out, &head->place.joint, sizeof head->place.joint);
    buffer_add(out, &head->place.scale, sizeof head->place.scale);
}

static void write_whole(Buffer *out, const Head *head, float step)
{
    const Sent *sent = head->sent;
    write_start(out, head, HEAD_WHOLE);
    write_text(out, head->actor->name);
    write_text(out, head->part.name);
    write_text(out, physics_frame_name(&head->actor->character->physics[head->part.set],
                                       sent->hair->frame));
    buffer_add(out, &step, sizeof step);
    write_varint(out, (uint32_t)sent->strand_count);
    buffer_add_byte(out, (uint8_t)sent->hair->points);
    BitWriter bits = {0};
    for (int strand = 0; strand < sent->strand_count; strand++) {
        make_room(out, &bits);
        put_strand(&bits, sent, strand);
    }
    out->size = (size_t)(bits_end(&bits) - out->data);
}

/* Brings what was sent up to date, and writes the change unless `out` is NULL. */
static void advance(Buffer *out, const Head *head, const Row *traced, float step)
{
    const Sent *sent = head->sent;
    BitWriter bits = {0};
    if (out)
        write_start(out, head, 0);
    for (int strand = 0; strand < sent->strand_count; strand++) {
        int first = 3 * strand * sent->hair->points, count = 3 * sent->hair->strands[strand].points;
        int32_t now[STRAND_NUMBERS], moves[STRAND_NUMBERS];
        quantise(sent->hair, traced, strand, step, now);
        for (int i = 0; i < count; i++)
            moves[i] = now[i] - sent->at[first + i];
        if (out) {
            make_room(out, &bits);
            put_motion(&bits, moves, sent->velocity + first, count, sent->knows_velocity);
        }
        memcpy(sent->at + first, now, sizeof *now * (size_t)count);
        memcpy(sent->velocity + first, moves, sizeof *moves * (size_t)count);
    }
    if (out)
        out->size = (size_t)(bits_end(&bits) - out->data);
}

static void write_head(const HairEncoder *encoder, const Head *head, bool is_new, Buffer *delta,
                       Buffer *key, Arena *scratch)
{
    const Actor *actor = head->actor;
    ArenaMark mark = arena_mark(scratch);
    const Row *traced = hair_trace(head->part.hair, actor->physics[head->part.set],
                                   head->sent->strand_count, actor->world->simd, scratch);
    advance(is_new ? NULL : delta, head, traced, encoder->step);
    arena_rewind(scratch, mark);
    if (delta && is_new)
        write_whole(delta, head, encoder->step);
    if (key)
        write_whole(key, head, encoder->step);
    head->sent->knows_velocity = !is_new && !key;
}

/* Moves a head from the last frame's list to the next's. Returns whether it had to be made. */
static bool carry_over(HairEncoder *encoder, int *cursor, uint64_t key, const Hair *hair)
{
    while (*cursor < encoder->last.count && encoder->last.items[*cursor].key < key)
        ++*cursor;
    Sent *last = *cursor < encoder->last.count ? &encoder->last.items[*cursor] : NULL;
    bool is_new = !last || last->key != key || last->hair != hair;
    LIST_PUSH(encoder->next, is_new ? meet(encoder, key, hair) : *last);
    if (!is_new)
        *last = (Sent){.key = key};
    return is_new;
}

void hair_encoder_write(HairEncoder *encoder, Actor *const *actors, int count, Buffer *delta,
                        Buffer *key, Arena *scratch)
{
    int heads = 0, cursor = 0;
    for (int i = 0; i < count; i++)
        heads += character_hair_count(actors[i]->character);
    if (delta)
        write_varint(delta, (uint32_t)heads);
    if (key)
        write_varint(key, (uint32_t)heads);
    for (int i = 0; i < count; i++) {
        const Actor *actor = actors[i];
        for (int number = 0; number < character_hair_count(actor->character); number++) {
            HairPart part = character_hair(actor->character, number);
            bool is_new = carry_over(encoder, &cursor, head_key(actor->public_id, (uint32_t)number),
                                     part.hair);
            Head head = {actor, part, actor_hair_place(actor, part, scratch),
                         &encoder->next.items[encoder->next.count - 1]};
            write_head(encoder, &head, is_new, delta, key, scratch);
        }
    }
    forget_last(encoder);
    SentList emptied = encoder->last;
    encoder->last = encoder->next;
    encoder->next = emptied;
}
