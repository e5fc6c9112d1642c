#include "../check.h"

TEST(blocks_are_aligned_and_never_overlap)
{
    uint64_t seed = 1;
    uint8_t *blocks[200];
    size_t sizes[200];
    for (int i = 0; i < COUNT_OF(blocks); i++) {
        sizes[i] = (size_t)random_between(&seed, 0, i % 10 ? 300 : 200000);
        blocks[i] = memset(arena_take(arena, sizes[i]), i, sizes[i]);
        assert_int_equal((uintptr_t)blocks[i] % ARENA_ALIGNMENT, 0);
    }
    for (int i = 0; i < COUNT_OF(blocks); i++) {
        for (size_t at = 0; at < sizes[i]; at++)
            assert_int_equal(blocks[i][at], i);
    }
}

TEST(an_empty_request_still_has_an_address)
{
    assert_non_null(arena_take(arena, 0));
    assert_non_null(arena_copy(arena, NULL, 0));
}

TEST(rewinding_reuses_memory_and_keeps_what_came_before)
{
    const char *kept = arena_text(arena, "kept");
    ArenaMark mark = arena_mark(arena);
    void *small = arena_take(arena, 100), *large = arena_take(arena, 1 << 20);
    arena_rewind(arena, mark);
    assert_ptr_equal(arena_take(arena, 100), small);
    assert_ptr_equal(arena_take(arena, 1 << 20), large);
    assert_string_equal(kept, "kept");
}

TEST(zeroed_memory_is_zero_after_a_rewind)
{
    ArenaMark empty = arena_mark(arena);
    memset(arena_take(arena, 64), 0xff, 64);
    arena_rewind(arena, empty);
    assert_memory_equal(arena_zeroed(arena, 64), (char[64]){0}, 64);
}

TEST(formatted_text_has_any_length)
{
    assert_string_equal(arena_format(arena, "%s#%d", "Head", 7), "Head#7");
    assert_int_equal(strlen(arena_format(arena, "%100000d", 1)), 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(blocks_are_aligned_and_never_overlap),
        CASE(an_empty_request_still_has_an_address),
        CASE(rewinding_reuses_memory_and_keeps_what_came_before),
        CASE(zeroed_memory_is_zero_after_a_rewind),
        CASE(formatted_text_has_any_length),
    };
    return cmocka_run_group_tests_name("base/arena", tests, NULL, NULL);
}
