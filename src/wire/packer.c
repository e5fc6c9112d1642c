#include "wire/packer.h"

#include <math.h>

#include "wire/replan.h"

/* A live channel that stands still costs a bit a frame; over this many, as much as holding it and
 * waking it again. */
enum { REVIEW_FRAMES = 128 };

/* A code is shortest when its order is about this much below the length of a typical value. */
static const double ORDER_BELOW_LENGTH = 1.25;

/* Bounds on what is written, in bytes. */
enum { RECORD_BYTES = 24, SETTING_BYTES = 40, RESIDUAL_BYTES = 7 };

void packer_start(Packer *packer, const Layout *layout, const Subject *subject, const Row *pose,
                  Arena *scratch)
{
    size_t rows = 2 * (size_t)layout->row_count + (size_t)layout->side_rows;
    size_t origins_size = sizeof(float) * (size_t)layout->channel_count;
    Row *block = memory_new(sizeof(Row) * rows + origins_size);
    *packer = (Packer){block, block + layout->row_count, block + 2 * layout->row_count,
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
}

void packer_free(Packer *packer)
{
    free(packer->low);
    free(packer->live.items);
}

static void write_setting(BitWriter *bits, const Setting *setting)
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

static BitWriter open_record(Buffer *out, Settings settings, int live_count)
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

void packer_write_whole(const Packer *packer, const Layout *layout, Buffer *out, Arena *scratch)
{
    Settings settings = {ARENA_TAKE(scratch, Setting, layout->channel_count), 0};
    for (int i = 0, live = 0; i < layout->channel_count; i++) {
        bool is_live = live < packer->live.count && packer->live.items[live].channel == i;
        WireChannel wire =
            is_live ? packer->live.items[live++].wire : (WireChannel){.origin = packer->origins[i]};
        /* By bits, so that a late joiner agrees with the others even on the sign of a zero. */
        bool has_origin = memcmp(&wire.origin, &layout->rest[i], sizeof wire.origin) != 0;
        if (is_live || has_origin)
            settings.items[settings.count++] = (Setting){i, has_origin, wire};
    }
    close_record(out, open_record(out, settings, 0));
}

/* Finds the change of velocity that takes each live channel to its value. Returns the gain that
 * best predicts these from the last ones. It is near 1 in smooth motion, and between the keys of a
 * clip it is whatever their timing makes it, alike for all of an actor's channels. */
static int measure_changes(Packer *packer, const float *values, int32_t *changes, bool *any)
{
    int64_t along = 0, square = 0;
    int32_t all = 0;
    for (int i = 0; i < packer->live.count; i++) {
        LiveChannel *live = &packer->live.items[i];
        float value = values[live->slot];
        live->recent = (Span){MIN(live->recent.low, value), MAX(live->recent.high, value)};
        int32_t count = (int32_t)lrint(((double)value - live->wire.origin) * live->steps_per_unit);
        all |= changes[i] = count - live->wire.count - live->wire.velocity;
        along += (int64_t)changes[i] * live->wire.change;
        square += (int64_t)live->wire.change * live->wire.change;
    }
    *any = all != 0;
    double gain = square ? GAIN_ONE * (double)along / (double)square : 0;
    return (int)lrint(CLAMP(gain, -GAIN_BIAS, (1 << GAIN_BITS) - 1 - GAIN_BIAS));
}

/* Returns the shift that suits the orders of the codes to this frame's residuals. */
static int measure_residuals(const Packer *packer, const int32_t *changes, int gain,
                             uint32_t *residuals)
{
    int surplus = 0;
    for (int i = 0; i < packer->live.count; i++) {
        const WireChannel *wire = &packer->live.items[i].wire;
        residuals[i] = zigzag(changes[i] - channel_predict(wire, gain));
        surplus += bit_length(residuals[i]) - bit_length(wire->level);
    }
    int shift = (int)lrint((double)surplus / packer->live.count - ORDER_BELOW_LENGTH);
    return CLAMP(shift, -SHIFT_BIAS, (1 << SHIFT_BITS) - 1 - SHIFT_BIAS);
}

static BitWriter write_motion(BitWriter bits, Packer *packer, const float *values, Arena *scratch)
{
    int count = packer->live.count;
    LiveChannel *live = packer->live.items;
    int32_t *changes = ARENA_TAKE(scratch, int32_t, count);
    uint32_t *residuals = ARENA_TAKE(scratch, uint32_t, count);
    bool coded;
    int gain = measure_changes(packer, values, changes, &coded);
    bits_put(&bits, coded, 1);
    if (!coded) {
        for (int i = 0; i < count; i++)
            channel_advance(&live[i].wire, 0, 0);
        return bits;
    }
    int shift = measure_residuals(packer, changes, gain, residuals);
    bits_put(&bits, (uint32_t)(gain + GAIN_BIAS), GAIN_BITS);
    bits_put(&bits, (uint32_t)(shift + SHIFT_BIAS), SHIFT_BITS);
    for (int i = 0; i < count; i++) {
        uint32_t residual = residuals[i];
        int order = channel_order(&live[i].wire, shift);
        channel_advance(&live[i].wire, changes[i], residual);
        bits_put_code(&bits, residual, order);
    }
    return bits;
}

void packer_write_delta(Packer *packer, const Layout *layout, const Subject *subject,
                        const Row *pose, Buffer *out, Arena *scratch)
{
    Row *rows = layout_values(layout, subject, pose, packer->sides, scratch);
    Settings settings = {0};
    if (++packer->frames % REVIEW_FRAMES == 0 && packer->live.count)
        settings = packer_replan(packer, layout, (float *)rows, REPLAN_REVIEW, scratch);
    else if (!layout->kernels->within(rows, packer->low, packer->high, layout->row_count))
        settings = packer_replan(packer, layout, (float *)rows, REPLAN_ESCAPE, scratch);
    BitWriter bits = open_record(out, settings, packer->live.count);
    close_record(out, write_motion(bits, packer, (float *)rows, scratch));
}
