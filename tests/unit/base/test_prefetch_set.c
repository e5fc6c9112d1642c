#include "base/prefetch_set.h"

#include "../check.h"

static _Alignas(CACHE_LINE) char memory[100 * CACHE_LINE];

static void assert_lines(const PrefetchSet *footprint, const int *lines, int count)
{
    assert_int_equal(footprint->count, count);
    for (int i = 0; i < count; i++)
        assert_ptr_equal(prefetch_set_line(footprint, i), memory + lines[i] * CACHE_LINE);
}

TEST(blocks_give_their_lines_in_order_and_neighbours_share_one)
{
    PrefetchSet footprint = {0};
    prefetch_set_add(&footprint, memory + 700, 10);
    prefetch_set_add(&footprint, memory + 720, 48);
    prefetch_set_add(&footprint, memory + 64, 129);
    assert_lines(&footprint, (const int[]){10, 11, 1, 2, 3}, 5);
}

TEST(a_full_footprint_takes_no_more_until_it_is_emptied)
{
    PrefetchSet footprint = {0};
    prefetch_set_add(&footprint, memory, sizeof memory);
    prefetch_set_add(&footprint, memory, 1);
    assert_int_equal(footprint.count, FOOTPRINT_LINES);
    assert_ptr_equal(prefetch_set_line(&footprint, FOOTPRINT_LINES - 1),
                     memory + (FOOTPRINT_LINES - 1) * CACHE_LINE);
    footprint.count = 0;
    prefetch_set_add(&footprint, memory + 3200, 64);
    assert_lines(&footprint, (const int[]){50}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(blocks_give_their_lines_in_order_and_neighbours_share_one),
        CASE(a_full_footprint_takes_no_more_until_it_is_emptied),
    };
    return cmocka_run_group_tests_name("base/footprint", tests, NULL, NULL);
}
