#include "base/prefetch_set.h"

#include "../check.h"

static _Alignas(CACHE_LINE) char memory[100 * CACHE_LINE];

static void assert_lines(const PrefetchSet *prefetch_set, const int *lines, int count)
{
    assert_int_equal(prefetch_set->count, count);
    for (int i = 0; i < count; i++)
        assert_ptr_equal(prefetch_set_line(prefetch_set, i), memory + lines[i] * CACHE_LINE);
}

TEST(blocks_give_their_lines_in_order_and_neighbours_share_one)
{
    PrefetchSet prefetch_set = {0};
    prefetch_set_add(&prefetch_set, memory + 700, 10);
    prefetch_set_add(&prefetch_set, memory + 720, 48);
    prefetch_set_add(&prefetch_set, memory + 64, 129);
    assert_lines(&prefetch_set, (const int[]){10, 11, 1, 2, 3}, 5);
}

TEST(a_full_prefetch_set_takes_no_more_until_it_is_emptied)
{
    PrefetchSet prefetch_set = {0};
    prefetch_set_add(&prefetch_set, memory, sizeof memory);
    prefetch_set_add(&prefetch_set, memory, 1);
    assert_int_equal(prefetch_set.count, PREFETCH_SET_LINES);
    assert_ptr_equal(prefetch_set_line(&prefetch_set, PREFETCH_SET_LINES - 1),
                     memory + (PREFETCH_SET_LINES - 1) * CACHE_LINE);
    prefetch_set.count = 0;
    prefetch_set_add(&prefetch_set, memory + 3200, 64);
    assert_lines(&prefetch_set, (const int[]){50}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(blocks_give_their_lines_in_order_and_neighbours_share_one),
        CASE(a_full_prefetch_set_takes_no_more_until_it_is_emptied),
    };
    return cmocka_run_group_tests_name("base/footprint", tests, NULL, NULL);
}
