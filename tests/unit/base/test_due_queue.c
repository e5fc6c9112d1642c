#include "../check.h"
#include "base/due_queue.h"
#include "base/hash.h"

enum { COUNT = 300, TICKS = 20 };

TEST(entries_come_by_tick_and_then_as_added_whichever_are_removed)
{
    DueEntry entries[COUNT];
    bool removed[COUNT] = {false};
    DueQueue queue = {0};
    uint64_t dice = 1;
    for (int i = 0; i < COUNT; i++) {
        due_queue_add(&queue, &entries[i], (int64_t)(random_bits(&dice) % TICKS));
        int other = (int)(random_bits(&dice) % (2 * (unsigned)i + 1));
        if (other <= i && !removed[other]) {
            due_queue_remove(&queue, &entries[other]);
            removed[other] = true;
        }
    }
    const DueEntry *listed = queue.first;
    for (int i = 0; i < COUNT; i++) {
        if (removed[i])
            continue;
        assert_ptr_equal(listed, &entries[i]);
        listed = entries[i].next;
    }
    assert_null(listed);
    for (int tick = 0; tick < TICKS; tick++) {
        for (int i = 0; i < COUNT; i++) {
            if (removed[i] || entries[i].tick != tick)
                continue;
            assert_ptr_equal(due_queue_peek(&queue, tick), &entries[i]);
            due_queue_remove(&queue, &entries[i]);
        }
        assert_null(due_queue_peek(&queue, tick));
    }
    due_queue_free(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(entries_come_by_tick_and_then_as_added_whichever_are_removed),
    };
    return cmocka_run_group_tests_name("base/due_queue", tests, NULL, NULL);
}
