#include "../check.h"

/* The published first outputs of SplitMix64 from a seed of 0. */
TEST(random_numbers_are_those_of_splitmix64)
{
    static const uint64_t outputs[] = {0xe220a8397b1dcdafu, 0x6e789e6aa1b965f4u,
                                       0x06c45d188009454fu};
    uint64_t state = 0;
    for (int i = 0; i < COUNT_OF(outputs); i++)
        assert_near(random_next(&state), ldexp((double)(outputs[i] >> 11), -53), 0);
}

TEST(length_order_and_grouping_all_count)
{
    assert_true(hash_bytes(0, "\0\0", 1) != hash_bytes(0, "\0\0", 2));
    assert_true(hash_word(hash_word(0, 1), 2) != hash_word(hash_word(0, 2), 1));
    assert_true(hash_text(hash_text(0, "ab"), "c") != hash_text(hash_text(0, "a"), "bc"));
    assert_true(hash_word(0, 0) != 0);
}

/* The count is binomial with a deviation of 4, so the mean of 168 has one of 0.31. */
TEST(one_flipped_bit_changes_half_of_the_hash)
{
    uint8_t data[21] = {0};
    uint64_t original = hash_bytes(0, data, sizeof data);
    double changed = 0;
    for (size_t bit = 0; bit < 8 * sizeof data; bit++) {
        data[bit / 8] ^= 1 << bit % 8;
        int count = __builtin_popcountll(original ^ hash_bytes(0, data, sizeof data));
        assert_in_range(count, 12, 52);
        changed += count;
        data[bit / 8] = 0;
    }
    assert_near(changed / (8 * sizeof data), 32, 1.5);
}

TEST(in_a_long_run_every_byte_and_its_place_count)
{
    uint8_t data[333] = {0};
    uint64_t hashes[sizeof data + 1] = {hash_bytes(0, data, sizeof data)};
    for (size_t at = 0; at < sizeof data; at++) {
        data[at] = 1;
        hashes[at + 1] = hash_bytes(0, data, sizeof data);
        data[at] = 0;
        for (size_t earlier = 0; earlier <= at; earlier++)
            assert_true(hashes[earlier] != hashes[at + 1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(random_numbers_are_those_of_splitmix64),
        CASE(length_order_and_grouping_all_count),
        CASE(one_flipped_bit_changes_half_of_the_hash),
        CASE(in_a_long_run_every_byte_and_its_place_count),
    };
    return cmocka_run_group_tests_name("base/hash", tests, NULL, NULL);
}
