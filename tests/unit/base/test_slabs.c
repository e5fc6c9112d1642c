#include "../check.h"
#include "base/slabs.h"

static size_t random_size(uint64_t *seed)
{
    return (size_t)random_between(seed, 1, random_between(seed, 0, 1) < 0.9 ? 40 : 600);
}

static void assert_filled(const uint8_t *block, size_t size, int mark)
{
    for (size_t at = 0; at < size; at++)
        assert_int_equal(block[at], (uint8_t)mark);
}

/* slabs_free asserts that no more than one empty slab of each size is left. */
TEST(blocks_keep_their_bytes_while_others_come_and_go)
{
    enum { BLOCKS = 3000 };
    uint64_t seed = 1;
    Slabs slabs = {0};
    uint8_t **blocks = ARENA_NEW(arena, uint8_t *, BLOCKS);
    size_t *sizes = ARENA_NEW(arena, size_t, BLOCKS);
    for (int step = 0; step < 20 * BLOCKS; step++) {
        int i = (int)random_between(&seed, 0, BLOCKS);
        size_t size = random_size(&seed);
        assert_filled(blocks[i], sizes[i], i);
        if (blocks[i] && step % 3 == 0) {
            slabs_give_back(&slabs, blocks[i]);
            blocks[i] = NULL;
            sizes[i] = 0;
            continue;
        }
        blocks[i] = blocks[i] ? slabs_resize(&slabs, blocks[i], size) : slabs_take(&slabs, size);
        assert_filled(blocks[i], MIN(size, sizes[i]), i);
        assert_int_equal((uintptr_t)blocks[i] % SLAB_ALIGNMENT, 0);
        sizes[i] = slabs_block_size(blocks[i]);
        assert_in_range(sizes[i], size, size + SLAB_ALIGNMENT - 1);
        memset(blocks[i], i, sizes[i]);
    }
    for (int i = 0; i < BLOCKS; i++) {
        if (blocks[i])
            slabs_give_back(&slabs, blocks[i]);
    }
    slabs_free(&slabs);
}

TEST(a_size_that_cannot_be_had_is_refused_and_leaves_the_block)
{
    Slabs slabs = {0};
    char *block = memcpy(slabs_take(&slabs, 5), "kept", 5);
    assert_null(slabs_take(&slabs, SIZE_MAX));
    assert_null(slabs_resize(&slabs, block, SIZE_MAX - 3));
    assert_string_equal(block, "kept");
    slabs_give_back(&slabs, block);
    slabs_free(&slabs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(blocks_keep_their_bytes_while_others_come_and_go),
        CASE(a_size_that_cannot_be_had_is_refused_and_leaves_the_block),
    };
    return cmocka_run_group_tests_name("base/slabs", tests, NULL, NULL);
}
