#include "wire/actor_encoder.h"

#include <math.h>

#include "wire/reallocation.h"

/* An active channel that stands still costs a bit a frame; over this many, as much as making it
 * constant and then active again. */
enum { REVIEW_FRAMES = 128 };

/* While an actor stays within its box and nothing stops, a new plan gains little, and costs as much
 * as twenty frames. So this many reviews in a row keep the old one. */
enum { LIGHT_REVIEWS = 7 };

/* Bounds on what is written, in bytes. */
enum { RECORD_BYTES = 24, SETTING_BYTES = 40, RESIDUAL_BYTES = 7 };

static void build_range_check(ActorEncoder *encoder, const Layout *layout, const Row *values)
{
    range_check_build(&encoder->range_check, values, encoder->low, encoder->high, layout->rest_rows,
                      layout->row_count);
}

static size_t block_rows(const Layout *layout)
{
    return 2 * (size_t)layout->row_count + (size_t)layout->side_rows;
}

static size_t block_size(const Layout *layout)
{
    return sizeof(Row) * block_rows(layout) + sizeof(float) * (size_t)layout->channel_count;
}

static ActorEncoder allocate(const Layout *layout)
{
    Row *block = memory_new(block_size(layout));
    return (ActorEncoder){block, block + layout->row_count, block + 2 * layout->row_count,
                          .origins = (float *)(block + block_rows(layout))};
}

void actor_encoder_start(ActorEncoder *encoder, const Layout *layout, const EncodedActor *actor,
                         const Row *pose, Arena *scratch)
{
    *encoder = allocate(layout);
    encoder->frames = actor->id;
    /* Lanes that hold no channel are never out of the box. */
    for (int slot = 0; slot < layout->row_count * LANES; slot++) {
        ((float *)encoder->low)[slot] = -INFINITY;
        ((float *)encoder->high)[slot] = INFINITY;
    }
    memcpy(encoder->sides, layout->rest_sides, sizeof(Row) * (size_t)layout->side_rows);
    memcpy(encoder->origins, layout->rest, sizeof(float) * (size_t)layout->channel_count);
    Row *values = layout_values(layout, actor, pose, encoder->sides, scratch);
    reallocate_channels(encoder, layout, (float *)values, REALLOCATE_START, scratch);
    build_range_check(encoder, layout, values);
}

void actor_encoder_copy(ActorEncoder *to, const ActorEncoder *from, const Layout *layout)
{
    *to = allocate(layout);
    memcpy(to->low, from->low, block_size(layout));
    for (int i = 0; i < from->active.count; i++)
        LIST_PUSH(to->active, active_channel(from, i));
    active_fill_rows(to);
    /* The check is only a quicker form of the box, and is built again when it fails. */
    build_range_check(to, layout, from->low);
    to->light_reviews = from->light_reviews;
    to->frames = from->frames;
}

size_t actor_encoder_size(const Layout *layout)
{
    return block_size(layout) + sizeof(RowBounds) * (size_t)layout->row_count +
           (sizeof(ActiveChannel) + sizeof(ActiveRow) / LANES) * (size_t)layout->channel_count / 3;
}

bool actor_encoder_is_at(const ActorEncoder *encoder, const Layout *layout,
                         const EncodedActor *actor, const Row *pose, Arena *scratch)
{
    Row *sides = arena_copy(scratch, encoder->sides, sizeof(Row) * (size_t)layout->side_rows);
    const Row *values = layout_values(layout, actor, pose, sides, scratch);
    if (!layout->kernels->within(values, encoder->low, encoder->high, layout->row_count))
        return false;
    for (int i = 0; i < encoder->active.count; i++) {
        ActiveChannel channel = active_channel(encoder, i);
        double gap = (double)((const float *)values)[channel.slot] - channel.wire.origin;
        if (fabs(gap / channel_step(channel.wire.code) - channel.wire.count) > STEP_ERROR)
            return false;
    }
    return true;
}

void actor_encoder_free(ActorEncoder *encoder)
{
    free(encoder->low);
    free(encoder->active.items);
    free(encoder->rows);
    free(encoder->range_check.rows);
}

static void write_setting(BitWriter *bits, const ChannelUpdate *setting)
{
    const WireChannel *wire = &setting->wire;
    bits_put(bits, setting->has_origin, 1);
    if (setting->has_origin) {
        uint32_t pattern;
        memcpy(&pattern, &wire->origin, sizeof pattern);
        bits_put(bits, pattern, 32);
    }
    bits_put(bits, wire->code != 0, 1);
    if (!wire->code)
        return;
    bits_put(bits, (uint32_t)wire->code, 8);
    bits_put_code(bits, zigzag(wire->count), 0);
    bits_put_code(bits, zigzag(wire->velocity), MOTION_ORDER);
    bits_put_code(bits, zigzag(wire->change), MOTION_ORDER);
    bits_put_code(bits, wire->level, MOTION_ORDER);
}

static BitWriter open_record(Buffer *out, ChannelUpdates settings, int active_count)
{
    size_t most = RECORD_BYTES + SETTING_BYTES * (size_t)settings.count +
                  RESIDUAL_BYTES * (size_t)active_count;
    BitWriter bits = {.at = buffer_reserve(out, most)};
    bits_put_code(&bits, (uint32_t)settings.count, 0);
    for (int i = 0, next = 0; i < settings.count; next = settings.items[i++].channel + 1) {
        bits_put_code(&bits, (uint32_t)(settings.items[i].channel - next), GAP_ORDER);
        write_setting(&bits, &settings.items[i]);
    }
    return bits;
}

static void close_record(Buffer *out, BitWriter bits)
{
    out->size = (size_t)(bits_end(&bits) - out->data);
}

void actor_encoder_write_whole(const ActorEncoder *encoder, const Layout *layout, Buffer *out,
                               Arena *scratch)
{
    ChannelUpdates settings = {ARENA_TAKE(scratch, ChannelUpdate, layout->channel_count), 0};
    for (int i = 0, active = 0; i < layout->channel_count; i++) {
        bool is_active =
            active < encoder->active.count && encoder->active.items[active].channel == i;
        WireChannel wire = is_active ? active_channel(encoder, active++).wire
                                     : (WireChannel){.origin = encoder->origins[i]};
        /* By bits, so that a late joiner agrees with the others even on the sign of a zero. */
        bool has_origin = memcmp(&wire.origin, &layout->rest[i], sizeof wire.origin) != 0;
        if (is_active || has_origin)
            settings.items[settings.count++] = (ChannelUpdate){i, has_origin, wire};
    }
    close_record(out, open_record(out, settings, 0));
}

/* Into the second-level cache, which takes many more requests at once than the first. */
static void prefetch(const void *start, size_t size)
{
    enum { CACHE_LINE = 64, SECOND_LEVEL = 2 };
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at, 0, SECOND_LEVEL);
}

void actor_encoder_prefetch(const ActorEncoder *encoder, const Layout *layout)
{
    const RangeCheck *range_check = &encoder->range_check;
    prefetch(encoder->sides, sizeof(Row) * (size_t)layout->side_rows);
    prefetch(range_check->rows,
             (size_t)((char *)(range_check->bounds + range_check->bounded_count) -
                      (char *)range_check->rows));
    prefetch(encoder->rows, sizeof(ActiveRow) * (size_t)active_row_count(encoder->active.count));
}

static bool is_within_box(ActorEncoder *encoder, const Layout *layout, const Row *values)
{
    if (layout->kernels->passes(&encoder->range_check, values, layout->rest_rows))
        return true;
    if (!layout->kernels->within(values, encoder->low, encoder->high, layout->row_count))
        return false;
    build_range_check(encoder, layout, values);
    return true;
}

static ChannelUpdates follow_values(ActorEncoder *encoder, const Layout *layout, Row *rows,
                                    Arena *scratch)
{
    float *values = (float *)rows;
    bool within = is_within_box(encoder, layout, rows);
    bool due = ++encoder->frames % REVIEW_FRAMES == 0 && encoder->active.count;
    if (within && !due)
        return (ChannelUpdates){0};
    if (within && encoder->light_reviews && active_review_lightly(encoder, values)) {
        encoder->light_reviews--;
        return (ChannelUpdates){0};
    }
    encoder->light_reviews = due ? LIGHT_REVIEWS : 0;
    ChannelUpdates settings = reallocate_channels(
        encoder, layout, values, due ? REALLOCATE_REVIEW : REALLOCATE_ESCAPE, scratch);
    build_range_check(encoder, layout, rows);
    return settings;
}

void actor_encoder_write_delta(ActorEncoder *encoder, const Layout *layout,
                               const EncodedActor *actor, const Row *pose, Buffer *out,
                               Arena *scratch)
{
    Row *rows = layout_values(layout, actor, pose, encoder->sides, scratch);
    ChannelUpdates settings = follow_values(encoder, layout, rows, scratch);
    BitWriter bits = open_record(out, settings, encoder->active.count);
    layout->motion->write(&bits, encoder->rows, encoder->active.count, (float *)rows, scratch);
    close_record(out, bits);
}
