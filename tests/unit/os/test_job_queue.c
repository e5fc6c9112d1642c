#include "../check.h"

#include "os/job_queue.h"

TEST(jobs_of_equal_cost_keep_their_order)
{
    Job *jobs = ARENA_NEW(arena, Job, 1000);
    JobQueue queue = {0};
    uint64_t seed = 1;
    for (int added = 0, taken = 0; taken < 1000;) {
        if (added < 1000 && (added == taken || random_between(&seed, 0, 3) > 1))
            job_queue_add(&queue, &jobs[added++], 5);
        else
            assert_ptr_equal(job_queue_take(&queue), &jobs[taken++]);
    }
    assert_null(job_queue_take(&queue));
}

TEST(busy_jobs_get_equal_time_to_within_a_turn)
{
    enum { COUNT = 20, MAX_COST = 100 };
    Job *jobs = ARENA_NEW(arena, Job, COUNT);
    double spent[COUNT] = {0};
    JobQueue queue = {0};
    uint64_t seed = 2;
    for (int i = 0; i < COUNT; i++) {
        jobs[i].cost = (uint64_t)random_between(&seed, 1, MAX_COST);
        job_queue_add(&queue, &jobs[i], jobs[i].cost);
    }
    for (int turn = 0; turn < 10000; turn++) {
        Job *job = job_queue_take(&queue);
        spent[job - jobs] += (double)job->cost;
        job_queue_add(&queue, job, job->cost);
    }
    for (int i = 1; i < COUNT; i++)
        assert_true(fabs(spent[i] - spent[0]) <= MAX_COST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(jobs_of_equal_cost_keep_their_order),
        CASE(busy_jobs_get_equal_time_to_within_a_turn),
    };
    return cmocka_run_group_tests_name("os/job_queue", tests, NULL, NULL);
}
