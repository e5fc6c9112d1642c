#include "../check.h"
#include "wire/channel.h"
#include "wire/fields.h"

#define BYTES(...) ((Bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

TEST(a_varint_has_seven_bits_to_a_byte)
{
    Buffer out = {0};
    const uint32_t values[] = {0, 127, 128, 300, UINT32_MAX};
    Bytes wanted = BYTES(0, 0x7f, 0x80, 1, 0xac, 2, 0xff, 0xff, 0xff, 0xff, 0x0f);
    ByteReader reader = {.rest = wanted};
    for (int i = 0; i < COUNT_OF(values); i++) {
        write_varint(&out, values[i]);
        assert_int_equal(read_varint(&reader), values[i]);
    }
    assert_false(reader.failed);
    assert_int_equal(out.size, wanted.size);
    assert_memory_equal(out.data, wanted.data, wanted.size);
    buffer_free(&out);
}

TEST(a_count_must_fit_what_is_left)
{
    ByteReader fits = {.rest = BYTES(2, 0, 0, 0, 0)}, too_many = {.rest = BYTES(3, 0, 0, 0, 0)};
    assert_int_equal(read_count(&fits, 2), 2);
    assert_int_equal(read_count(&too_many, 2), 0);
    assert_true(too_many.failed);
}

TEST(a_name_that_is_not_utf8_still_makes_a_valid_text)
{
    Buffer out = {0};
    write_text(&out, "\xc3\xa9\xff!");
    assert_int_equal(out.size, 5);
    assert_memory_equal(out.data, "\4\xc3\xa9?!", 5);
    buffer_free(&out);
}

TEST(codes_are_those_of_the_specification)
{
    /* 1, 010 and 00100 of order 0, then 111 and 01000 of order 2. */
    const uint32_t values[] = {0, 1, 3, 3, 4};
    const int orders[] = {0, 0, 0, 2, 2};
    uint8_t bytes[16];
    BitWriter writer = {.at = bytes};
    BitReader reader = {.bytes = BYTES(0xa2, 0x74, 0x00)};
    for (int i = 0; i < COUNT_OF(values); i++) {
        bits_put_code(&writer, values[i], orders[i]);
        assert_int_equal(bits_get_code(&reader, orders[i]), values[i]);
    }
    assert_int_equal(bits_end(&writer) - bytes, 3);
    assert_memory_equal(bytes, reader.bytes.data, 3);
    assert_false(bits_failed(&reader));
    bits_get(&reader, 8);
    assert_true(bits_failed(&reader));
}

TEST(codes_of_any_length_and_order_read_back)
{
    enum { COUNT = 5000 };
    uint8_t *bytes = arena_take(arena, 8 * COUNT);
    uint32_t *values = ARENA_TAKE(arena, uint32_t, COUNT);
    BitWriter writer = {.at = bytes};
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        values[i] = (uint32_t)exp2(random_between(&seed, -1, 27.9));
        bits_put_code(&writer, values[i], i % 25);
    }
    BitReader reader = {.bytes = {bytes, (size_t)(bits_end(&writer) - bytes)}};
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(bits_get_code(&reader, i % 25), values[i]);
    assert_false(bits_failed(&reader));
}

TEST(steps_are_those_of_the_specification)
{
    assert_true(channel_step(1) == 5 * 0x1p-44);
    assert_true(channel_step(136) == 1.0 / 256);
    assert_true(channel_step(255) == 7 * 0x1p19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_varint_has_seven_bits_to_a_byte),
        CASE(a_count_must_fit_what_is_left),
        CASE(a_name_that_is_not_utf8_still_makes_a_valid_text),
        CASE(codes_are_those_of_the_specification),
        CASE(codes_of_any_length_and_order_read_back),
        CASE(steps_are_those_of_the_specification),
    };
    return cmocka_run_group_tests_name("wire/fields", tests, NULL, NULL);
}
