#include "../check.h"

#include "base/checksum.h"

TEST(gives_the_published_check_value_whole_or_in_parts)
{
    assert_int_equal(checksum_crc32(0, "123456789", 9), 0xcbf43926u);
    assert_int_equal(checksum_crc32(checksum_crc32(0, "1234", 4), "56789", 5), 0xcbf43926u);
    assert_int_equal(checksum_crc32(0, NULL, 0), 0);
}

TEST(every_byte_in_every_place_agrees_with_long_division)
{
    for (int i = 0; i < 256 * 9; i++) {
        uint8_t bytes[9] = {0};
        bytes[i / 256] = (uint8_t)i;
        uint32_t remainder = ~0u;
        for (int bit = 0; bit < 8 * 9; bit++)
            remainder =
                remainder >> 1 ^ ((remainder ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320u : 0);
        assert_int_equal(checksum_crc32(0, bytes, sizeof bytes), (uint32_t)~remainder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(gives_the_published_check_value_whole_or_in_parts),
        CASE(every_byte_in_every_place_agrees_with_long_division),
    };
    return cmocka_run_group_tests_name("base/checksum", tests, NULL, NULL);
}
