#include "wire/actor_encoder.h"

#include <math.h>

#include "wire/active_channels.h"
#include "wire/reallocation.h"

/* A live channel that stands still costs a bit a frame; over this many, as much as holding it and
 * waking it again. */
enum { REVIEW_FRAMES = 128 };

/* While an actor stays within its box and nothing stops, a new plan gains little, and costs as much
 * as twenty frames. So this many reviews in a row keep the old one. */
enum { LIGHT_REVIEWS = 7 };

/* Bounds on what is written, in bytes. */
enum { RECORD_BYTES = 24, SETTING_BYTES = 40, RESIDUAL_BYTES = 7 };

static void build_guard(ActorEncoder *packer, const Layout *layout, const Row *values)
{
    range_check_build(&packer->guard, values, packer->low, packer->high, layout->rest_rows,
                      layout->row_count);
}

void actor_encoder_start(ActorEncoder *packer, const Layout *layout, const EncodedActor *subject,
                         const Row *pose, Arena *scratch)
{
    size_t rows = 2 * (size_t)layout->row_count + (size_t)layout->side_rows;
    size_t origins_size = sizeof(float) * (size_t)layout->channel_count;
    Row *block = memory_new(sizeof(Row) * rows + origins_size);
    *packer = (ActorEncoder){block, block + layout->row_count, block + 2 * layout->row_count,
                             (float *)(block + rows), .frames = subject->id};
    /* Lanes that hold no channel are never out of the box. */
    for (int slot = 0; slot < layout->row_count * LANES; slot++) {
        ((float *)packer->low)[slot] = -INFINITY;
        ((float *)packer->high)[slot] = INFINITY;
    }
    memcpy(packer->sides, layout->rest_sides, sizeof(Row) * (size_t)layout->side_rows);
    memcpy(packer->origins, layout->rest, origins_size);
    Row *values = layout_values(layout, subject, pose, packer->sides, scratch);
    packer_replan(packer, layout, (float *)values, REPLAN_START, scratch);
    build_guard(packer, layout, values);
}

void actor_encoder_free(ActorEncoder *packer)
{
    free(packer->low);
    free(packer->live.items);
    free(packer->rows);
    free(packer->guard.rows);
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

static BitWriter open_record(Buffer *out, ChannelUpdates settings, int live_count)
{
    size_t most =
        RECORD_BYTES + SETTING_BYTES * (size_t)settings.count + RESIDUAL_BYTES * (size_t)live_count;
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

void actor_encoder_write_whole(const ActorEncoder *packer, const Layout *layout, Buffer *out,
                               Arena *scratch)
{
    ChannelUpdates settings = {ARENA_TAKE(scratch, ChannelUpdate, layout->channel_count), 0};
    for (int i = 0, live = 0; i < layout->channel_count; i++) {
        bool is_live = live < packer->live.count && packer->live.items[live].channel == i;
        WireChannel wire = is_live ? live_channel(packer, live++).wire
                                   : (WireChannel){.origin = packer->origins[i]};
        /* By bits, so that a late joiner agrees with the others even on the sign of a zero. */
        bool has_origin = memcmp(&wire.origin, &layout->rest[i], sizeof wire.origin) != 0;
        if (is_live || has_origin)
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

void actor_encoder_prefetch(const ActorEncoder *packer, const Layout *layout)
{
    const RangeCheck *guard = &packer->guard;
    prefetch(packer->sides, sizeof(Row) * (size_t)layout->side_rows);
    prefetch(guard->rows,
             (size_t)((char *)(guard->bounds + guard->bounded_count) - (char *)guard->rows));
    prefetch(packer->rows, sizeof(LiveRow) * (size_t)live_row_count(packer->live.count));
}

static bool is_within_box(ActorEncoder *packer, const Layout *layout, const Row *values)
{
    if (layout->kernels->passes(&packer->guard, values, layout->rest_rows))
        return true;
    if (!layout->kernels->within(values, packer->low, packer->high, layout->row_count))
        return false;
    build_guard(packer, layout, values);
    return true;
}

static ChannelUpdates follow_values(ActorEncoder *packer, const Layout *layout, Row *rows,
                                    Arena *scratch)
{
    float *values = (float *)rows;
    bool within = is_within_box(packer, layout, rows);
    bool due = ++packer->frames % REVIEW_FRAMES == 0 && packer->live.count;
    if (within && !due)
        return (ChannelUpdates){0};
    if (within && packer->light_reviews && live_review_lightly(packer, values)) {
        packer->light_reviews--;
        return (ChannelUpdates){0};
    }
    packer->light_reviews = due ? LIGHT_REVIEWS : 0;
    ChannelUpdates settings =
        packer_replan(packer, layout, values, due ? REPLAN_REVIEW : REPLAN_ESCAPE, scratch);
    build_guard(packer, layout, rows);
    return settings;
}

void actor_encoder_write_delta(ActorEncoder *packer, const Layout *layout,
                               const EncodedActor *subject, const Row *pose, Buffer *out,
                               Arena *scratch)
{
    Row *rows = layout_values(layout, subject, pose, packer->sides, scratch);
    ChannelUpdates settings = follow_values(packer, layout, rows, scratch);
    BitWriter bits = open_record(out, settings, packer->live.count);
    layout->motion->write(&bits, packer->rows, packer->live.count, (float *)rows, scratch);
    close_record(out, bits);
}
