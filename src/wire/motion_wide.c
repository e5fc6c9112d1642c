/* The arithmetic of wire/channel.h, a row at a time. */
#include "math/wide_integer.h"
#include "wire/motion.h"

/* A code is shortest when its order is about this much below the length of a typical value. */
static const float ORDER_BELOW_LENGTH = 1.25f;

/* Codes that follow one another in the stream, joined, in each lane. */
typedef struct {
    IntegerRow word, length;
} Codes;

typedef struct {
    ActiveRow *rows;
    int row_count, channel_count;
    IntegerRow *changes, *residuals;
    IntegerRow *level_lengths; /* each less one */
} Motion;

/* In one order for every kernel set. */
WIDE_INLINE float sum_of(const Row *row)
{
    const float *x = row->lane;
    return ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]));
}

WIDE_INLINE int nearest_within(float x, int low, int high)
{
    return (int)(CLAMP(x, (float)low, (float)high) - (float)low + 0.5f) + low;
}

/* bit_length(x) - 1, for x up to 2^24. */
WIDE_INLINE WideInt top_bit(WideInt x)
{
    return wide_exponent(wide_max(wint_to_wide(x), wide(0.5f)));
}

/* Moves each channel's count and velocity to its value, and notes the change of velocity. Returns
 * whether there is any, and the gain that best predicts the changes from the last ones. That is
 * near 1 in smooth motion, and between the keys of a clip it is whatever their timing makes it,
 * alike for all of an actor's channels. */
WIDE_INLINE bool measure_changes(Motion motion, const float *values, int *gain)
{
    Row alongs, squares;
    bool any = false;
    FOR_EACH_WIDE (lane) {
        Wide along = wide(0), square = wide(0);
        WideInt all = {0};
        for (int i = 0; i < motion.row_count; i++) {
            ActiveRow *row = &motion.rows[i];
            Wide value = wide_gather(values, &row->slot, lane);
            wide_store(&row->low, lane, wide_min(value, wide_load(&row->low, lane)));
            wide_store(&row->high, lane, wide_max(value, wide_load(&row->high, lane)));
            WideInt count = wide_round((value - wide_load(&row->origin, lane)) *
                                       wide_load(&row->steps_per_unit, lane));
            WideInt velocity = count - wint_load(&row->count, lane);
            WideInt change = velocity - wint_load(&row->velocity, lane);
            wint_store(&row->count, lane, count);
            wint_store(&row->velocity, lane, velocity);
            wint_store(&motion.changes[i], lane, change);
            Wide last = wint_to_wide(wint_load(&row->change, lane));
            along += wint_to_wide(change) * last;
            square += last * last;
            all |= change;
        }
        wide_store(&alongs, lane, along);
        wide_store(&squares, lane, square);
        any |= wide_any_less(wide(0), wide_abs(wint_to_wide(all)));
    }
    *gain = nearest_within(GAIN_ONE * sum_of(&alongs) / MAX(sum_of(&squares), 1), -GAIN_BIAS,
                           (1 << GAIN_BITS) - 1 - GAIN_BIAS);
    return any;
}

/* Moves each channel's change and level on. Returns the shift that suits the orders of the codes to
 * this frame's residuals. */
WIDE_INLINE int measure_residuals(Motion motion, int gain)
{
    Row surpluses;
    FOR_EACH_WIDE (lane) {
        WideInt surplus = {0};
        for (int i = 0; i < motion.row_count; i++) {
            ActiveRow *row = &motion.rows[i];
            WideInt change = wint_load(&motion.changes[i], lane);
            WideInt miss = change - ((gain * wint_load(&row->change, lane) + GAIN_ONE / 2) >> 4);
            WideInt residual = (miss + miss) ^ (miss >> 31);
            WideInt level = wint_load(&row->level, lane), level_length = top_bit(level);
            wint_store(&row->change, lane, change);
            wint_store(&row->level, lane, level + residual - ((level + 3) >> 2));
            wint_store(&motion.residuals[i], lane, residual);
            wint_store(&motion.level_lengths[i], lane, level_length);
            surplus += top_bit(residual) - level_length;
        }
        wide_store(&surpluses, lane, wint_to_wide(surplus));
    }
    float shift = sum_of(&surpluses) / (float)MAX(motion.channel_count, 1) - ORDER_BELOW_LENGTH;
    return nearest_within(shift, -SHIFT_BIAS, (1 << SHIFT_BITS) - 1 - SHIFT_BIAS);
}

/* Joins each lane's codes into as few words as fit, since it is writing them that takes time.
 * Returns how many. */
WIDE_INLINE int join_codes(Motion motion, int shift, int lane, Codes *out)
{
    Codes *next = out;
    WideInt words = {0}, lengths = {0};
    for (int i = 0; i < motion.row_count; i++) {
        WideInt order = wint_load(&motion.level_lengths[i], lane) + (shift + 1);
        order &= order > 0;
        order += (HIGHEST_ORDER - order) & (order > HIGHEST_ORDER);
        WideInt word = wint_load(&motion.residuals[i], lane) + (((WideInt){0} + 1) << order);
        WideInt top = wide_exponent(wint_to_wide(word));
        WideInt used = wide_pattern(wide_load(&motion.rows[i].steps_per_unit, lane)) > 0;
        WideInt length = (top + top + 1 - order) & used;
        if (wide_any_less(wide(31), wint_to_wide(lengths + length))) {
            wint_store(&next->word, lane, words);
            wint_store(&next++->length, lane, lengths);
            words = lengths = (WideInt){0};
        } else {
            words <<= length;
        }
        words |= word & used;
        lengths += length;
    }
    wint_store(&next->word, lane, words);
    wint_store(&next->length, lane, lengths);
    return (int)(next - out) + 1;
}

static void write_motion(BitWriter *writer, ActiveRow *rows, int count, const float *values,
                         Arena *scratch)
{
    int row_count = active_row_count(count), gain;
    IntegerRow *spare = ARENA_TAKE(scratch, IntegerRow, 3 * row_count);
    Codes *codes = ARENA_TAKE(scratch, Codes, row_count + 1);
    Motion motion = {rows, row_count, count, spare, spare + row_count, spare + 2 * row_count};
    bool coded = measure_changes(motion, values, &gain);
    /* Without changes the gain is 0, and so are the residuals. */
    int shift = measure_residuals(motion, gain);
    if (!coded) {
        bits_put(writer, 0, 1);
        return;
    }
    BitWriter bits = *writer;
    int head = (1 << GAIN_BITS | (gain + GAIN_BIAS)) << SHIFT_BITS | (shift + SHIFT_BIAS);
    bits_put(&bits, (uint32_t)head, 1 + GAIN_BITS + SHIFT_BITS);
    FOR_EACH_WIDE (first) {
        const Codes *end = codes + join_codes(motion, shift, first, codes);
        for (int lane = first; lane < first + WIDE_LANES; lane++) {
            for (const Codes *code = codes; code < end; code++)
                bits_put(&bits, (uint32_t)code->word.lane[lane], code->length.lane[lane]);
        }
    }
    *writer = bits;
}

const MotionKernels WIDE_NAME(motion_kernels) = {write_motion};
