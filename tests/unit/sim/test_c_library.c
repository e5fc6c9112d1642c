/* This program is linked as the library is, so the functions that it hands to the guard get what
 * the library's own code does. It has no arena outside them. */
#include <assert.h>

#include "../check.h"
#include "sim/handle.h"

static AnimdSimStatus run(AnimdSim *sim, bool (*work)(void))
{
    SIM_RETURN_UNLOADED(sim, work());
}

static bool fail_an_assertion(void)
{
    char *held = memory_copy_text("never freed");
    assert(!held[0]);
    return true;
}

static bool call_abort(void)
{
    abort();
}

static void a_failed_assertion_or_an_abort_is_an_error(void **fixture)
{
    (void)fixture;
    AnimdSim *sim = animd_sim_new(NULL);
    assert_int_equal(run(sim, fail_an_assertion), ANIMD_SIM_INTERNAL_ERROR);
    assert_contains(animd_sim_error(sim), "test_c_library.c:16: assertion '!held[0]' failed");
    assert_null(sim->guard.heap.first);
    assert_int_equal(animd_sim_load(sim, "a.lua"), ANIMD_SIM_INTERNAL_ERROR);
    animd_sim_free(sim);

    sim = animd_sim_new(NULL);
    assert_int_equal(run(sim, call_abort), ANIMD_SIM_INTERNAL_ERROR);
    animd_sim_free(sim);
}

static int compare_thousands(const void *left, const void *right)
{
    return *(const int *)left / 1000 - *(const int *)right / 1000;
}

/* Each item is its key in thousands, and then its place, so a stable sort leaves them rising. */
static bool sort_every_length(void)
{
    uint64_t seed = 1;
    bool sorted = true;
    for (int count = 0, items[700]; count < COUNT_OF(items); count++) {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += items[i] = (int)(random_bits(&seed) % 20) * 1000 + i;
        qsort(items, (size_t)count, sizeof *items, compare_thousands);
        for (int i = 0; i < count; i++) {
            sum -= items[i];
            sorted &= !i || items[i - 1] < items[i];
        }
        sorted &= sum == 0;
    }
    return sorted;
}

static bool resize_at_random(void)
{
    uint64_t seed = 2;
    uint8_t *blocks[16];
    size_t sizes[COUNT_OF(blocks)] = {0};
    bool kept = true;
    for (int i = 0; i < COUNT_OF(blocks); i++) {
        blocks[i] = memory_new(1);
        kept &= (uintptr_t)blocks[i] % 64 == 0;
    }
    for (int round = 0; round < 3000; round++) {
        size_t i = random_bits(&seed) % COUNT_OF(blocks), size = 1 + random_bits(&seed) % 500;
        blocks[i] = memory_resize(blocks[i], size);
        for (size_t at = 0; at < size; at++) {
            kept &= at >= sizes[i] || blocks[i][at] == (uint8_t)(at + i);
            blocks[i][at] = (uint8_t)(at + i);
        }
        sizes[i] = size;
    }
    for (int i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
    return kept && !guard_current()->heap.first;
}

static void sorting_is_stable_and_resizing_keeps_the_bytes(void **fixture)
{
    (void)fixture;
    AnimdSim *sim = animd_sim_new(NULL);
    assert_int_equal(run(sim, sort_every_length), ANIMD_SIM_OK);
    assert_int_equal(run(sim, resize_at_random), ANIMD_SIM_OK);
    animd_sim_free(sim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_assertion_or_an_abort_is_an_error),
        cmocka_unit_test(sorting_is_stable_and_resizing_keeps_the_bytes),
    };
    return cmocka_run_group_tests_name("sim/c_library", tests, NULL, NULL);
}
