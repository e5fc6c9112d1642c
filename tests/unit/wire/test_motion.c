#include "../check.h"
#include "base/memory.h"
#include "wire/motion.h"

enum { MAX_CHANNELS = 41, FRAMES = 60 };

/* Channel `i` reads value `i`, and has steps of 1 from the origin 0. */
static ActiveRow *start_rows(Arena *arena, int count)
{
    int row_count = active_row_count(count);
    ActiveRow *rows = ARENA_NEW(arena, ActiveRow, row_count);
    for (int i = 0; i < count; i++) {
        rows[i % row_count].slot.lane[i / row_count] = i;
        rows[i % row_count].steps_per_unit.lane[i / row_count] = 1;
    }
    return rows;
}

/* As protocol/binary.md has it. */
static void read_motion(Bytes record, WireChannel *channels, int count)
{
    BitReader bits = {.bytes = record};
    bool coded = bits_get(&bits, 1);
    int gain = coded ? (int)bits_get(&bits, GAIN_BITS) - GAIN_BIAS : 0;
    int shift = coded ? (int)bits_get(&bits, SHIFT_BITS) - SHIFT_BIAS : 0;
    for (WireChannel *channel = channels; channel < channels + count; channel++) {
        uint32_t residual = coded ? bits_get_code(&bits, channel_order(channel, shift)) : 0;
        channel_advance(channel, channel_predict(channel, gain) + unzigzag(residual), residual);
    }
    assert_false(bits_failed(&bits));
    assert_int_equal((bits.at + 7) / 8, record.size);
}

static Bytes write_motion(Arena *arena, Simd simd, ActiveRow *rows, int count, const float *values)
{
    uint8_t *start = ARENA_TAKE(arena, uint8_t, 16 + 7 * count);
    BitWriter bits = {.at = start};
    SIMD_PICK(simd, motion_kernels)->write(&bits, rows, count, values, arena);
    return (Bytes){start, (size_t)(bits_end(&bits) - start)};
}

/* Standing, creeping, and leaping across the whole range, which gives the longest codes. */
static float value_at(int frame, int channel)
{
    if (frame < 3 || frame > FRAMES - 5)
        return 0;
    if ((frame / 10 + channel) % 3 == 0)
        return (float)(frame % 2 ? MOTION_RANGE : -MOTION_RANGE);
    return (float)(frame * frame * channel % 7);
}

TEST(every_kernel_set_writes_the_same_record_and_it_decodes_for_any_number_of_channels)
{
    Simd fastest;
    assert_true(simd_choose(NULL, &fastest, &(Error){{0}}));
    for (int count = 0; count <= MAX_CHANNELS; count++) {
        WireChannel decoded[MAX_CHANNELS] = {0};
        ActiveRow *rows[SIMD_NEON + 1];
        for (int simd = 0; simd < COUNT_OF(rows); simd++)
            rows[simd] = start_rows(arena, count);
        for (int frame = 0; frame < FRAMES; frame++) {
            float values[MAX_CHANNELS];
            for (int i = 0; i < MAX_CHANNELS; i++)
                values[i] = value_at(frame, i);
            Bytes record = write_motion(arena, SIMD_SCALAR, rows[SIMD_SCALAR], count, values);
            read_motion(record, decoded, count);
            for (int i = 0; i < count; i++)
                assert_int_equal(decoded[i].count, (int32_t)values[i]);
            for (Simd simd = SIMD_SSE2; simd <= fastest; simd++) {
                Bytes other = write_motion(arena, simd, rows[simd], count, values);
                assert_int_equal(other.size, record.size);
                assert_memory_equal(other.data, record.data, record.size);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_kernel_set_writes_the_same_record_and_it_decodes_for_any_number_of_channels),
    };
    return cmocka_run_group_tests_name("wire/motion", tests, NULL, NULL);
}
