#include "os/threads.h"

#include <assert.h>
#include <stdatomic.h>
#include <uv.h>

#include "base/memory.h"
#include "math/simd.h"

enum { MAX_RANGES = 16 };

/* A range of a loop's tasks. Each thread starts on the same range every time, so that it finds the
 * last tick's data in its own caches, and then helps with the others. */
typedef struct {
    _Alignas(64) atomic_int next;
    int end;
} WorkRange;

/* One call of parallel_for. It lives on the caller's stack. */
typedef struct ParallelLoop ParallelLoop;
struct ParallelLoop {
    WorkerTask *task;
    void *argument;
    WorkRange *ranges;
    int range_count, chunk;
    atomic_bool all_claimed;
    int helpers;
    ParallelLoop *next;
};

struct Threads {
    uv_mutex_t lock;
    /* Only one idle thread waits for the next deadline, so that it does not wake them all. */
    uv_cond_t work_arrived, deadline_changed, helper_left;
    bool has_timed_waiter, finishing;
    int idle, running, started;
    Job *ready, **ready_end;
    Job *timed; /* earliest first */
    ParallelLoop *loops;
    int count;
    uv_thread_t handles[];
};

static _Thread_local Arena scratch;
static _Thread_local int thread_number; /* from 1 in a pool, and otherwise 0 */

uint64_t clock_now(void)
{
    return uv_hrtime();
}

/* Each thread that finds work wakes the next, so one signal is enough. */
static void wake_one(Threads *threads)
{
    uv_cond_signal(threads->idle ? &threads->work_arrived : &threads->deadline_changed);
}

static void make_ready(Threads *threads, Job *job)
{
    job->next = NULL;
    *threads->ready_end = job;
    threads->ready_end = &job->next;
}

static void work_on_range(const ParallelLoop *loop, WorkRange *range)
{
    ArenaMark mark = arena_mark(&scratch);
    for (int first; (first = atomic_fetch_add(&range->next, loop->chunk)) < range->end;) {
        for (int index = first; index < MIN(first + loop->chunk, range->end); index++) {
            loop->task(loop->argument, index, &scratch);
            arena_rewind(&scratch, mark);
        }
    }
}

static void work_on(ParallelLoop *loop)
{
    for (int i = 0; i < loop->range_count; i++)
        work_on_range(loop, &loop->ranges[(thread_number + i) % loop->range_count]);
    loop->all_claimed = true;
}

static bool join_loop(Threads *threads)
{
    ParallelLoop *loop = threads->loops;
    while (loop && loop->all_claimed)
        loop = loop->next;
    if (!loop)
        return false;
    loop->helpers++;
    wake_one(threads);
    uv_mutex_unlock(&threads->lock);
    work_on(loop);
    uv_mutex_lock(&threads->lock);
    if (--loop->helpers == 0)
        uv_cond_broadcast(&threads->helper_left);
    return true;
}

static bool run_a_job(Threads *threads)
{
    uint64_t now = threads->finishing ? UINT64_MAX : clock_now();
    while (threads->timed && threads->timed->deadline <= now) {
        Job *due = threads->timed;
        threads->timed = due->next;
        make_ready(threads, due);
    }
    Job *job = threads->ready;
    if (!job)
        return false;
    threads->ready = job->next;
    if (!threads->ready)
        threads->ready_end = &threads->ready;
    if (threads->ready || (threads->timed && !threads->has_timed_waiter))
        wake_one(threads);
    threads->running++;
    uv_mutex_unlock(&threads->lock);
    job->run(job);
    uv_mutex_lock(&threads->lock);
    threads->running--;
    return true;
}

static void wait_for_work(Threads *threads)
{
    if (threads->has_timed_waiter || !threads->timed) {
        threads->idle++;
        uv_cond_wait(&threads->work_arrived, &threads->lock);
        threads->idle--;
        return;
    }
    uint64_t now = clock_now(), deadline = threads->timed->deadline;
    threads->has_timed_waiter = true;
    (void)uv_cond_timedwait(&threads->deadline_changed, &threads->lock,
                            deadline > now ? deadline - now : 0);
    threads->has_timed_waiter = false;
}

static void wake_all(Threads *threads)
{
    uv_cond_broadcast(&threads->work_arrived);
    uv_cond_broadcast(&threads->deadline_changed);
}

static void serve(void *argument)
{
    Threads *threads = argument;
    simd_prepare_thread();
    uv_mutex_lock(&threads->lock);
    thread_number = ++threads->started;
    for (;;) {
        if (run_a_job(threads) || join_loop(threads))
            continue;
        if (threads->finishing && !threads->running)
            break;
        wait_for_work(threads);
    }
    wake_all(threads);
    uv_mutex_unlock(&threads->lock);
    arena_free(&scratch);
}

Threads *threads_new(int count, Error *err)
{
    Threads *threads = memory_new(sizeof *threads + sizeof(uv_thread_t) * (size_t)count);
    threads->ready_end = &threads->ready;
    uv_mutex_init(&threads->lock);
    uv_cond_init(&threads->work_arrived);
    uv_cond_init(&threads->deadline_changed);
    uv_cond_init(&threads->helper_left);
    for (; threads->count < count; threads->count++) {
        int status = uv_thread_create(&threads->handles[threads->count], serve, threads);
        if (status < 0) {
            error_format(err, "cannot start %d threads: %s", count, uv_strerror(status));
            threads_free(threads);
            return NULL;
        }
    }
    return threads;
}

void threads_finish(Threads *threads)
{
    uv_mutex_lock(&threads->lock);
    threads->finishing = true;
    wake_all(threads);
    uv_mutex_unlock(&threads->lock);
    for (int i = 0; i < threads->count; i++)
        uv_thread_join(&threads->handles[i]);
    threads->count = 0;
}

void threads_free(Threads *threads)
{
    threads_finish(threads);
    uv_cond_destroy(&threads->work_arrived);
    uv_cond_destroy(&threads->deadline_changed);
    uv_cond_destroy(&threads->helper_left);
    uv_mutex_destroy(&threads->lock);
    free(threads);
    arena_free(&scratch);
}

void threads_post(Threads *threads, Job *job)
{
    assert(job->run);
    uv_mutex_lock(&threads->lock);
    make_ready(threads, job);
    wake_one(threads);
    uv_mutex_unlock(&threads->lock);
}

void threads_post_at(Threads *threads, Job *job, uint64_t deadline)
{
    assert(job->run);
    uv_mutex_lock(&threads->lock);
    Job **link = &threads->timed;
    while (*link && (*link)->deadline <= deadline)
        link = &(*link)->next;
    job->deadline = deadline;
    job->next = *link;
    *link = job;
    if (link == &threads->timed)
        uv_cond_signal(threads->has_timed_waiter ? &threads->deadline_changed
                                                 : &threads->work_arrived);
    uv_mutex_unlock(&threads->lock);
}

void threads_run_now(Threads *threads, Job *job)
{
    uv_mutex_lock(&threads->lock);
    Job **link = &threads->timed;
    while (*link && *link != job)
        link = &(*link)->next;
    if (*link) {
        *link = job->next;
        make_ready(threads, job);
        wake_one(threads);
    }
    uv_mutex_unlock(&threads->lock);
}

static void parallel_for(void *context, int count, WorkerTask *task, void *argument)
{
    /* Several chunks for each thread even out their work, at few trips to the shared counter. */
    enum { CHUNKS_PER_THREAD = 16 };
    Threads *threads = context;
    int workers = threads->count + !thread_number, range_count = CLAMP(workers, 1, MAX_RANGES);
    WorkRange ranges[MAX_RANGES];
    for (int i = 0; i < range_count; i++) {
        atomic_init(&ranges[i].next, (int)((int64_t)count * i / range_count));
        ranges[i].end = (int)((int64_t)count * (i + 1) / range_count);
    }
    ParallelLoop loop = {task, argument, ranges, range_count,
                         .chunk = MAX(count / (CHUNKS_PER_THREAD * MAX(workers, 1)), 1)};
    if (count < 2 || !threads->count) {
        work_on(&loop);
        return;
    }
    uv_mutex_lock(&threads->lock);
    loop.next = threads->loops;
    threads->loops = &loop;
    wake_one(threads);
    uv_mutex_unlock(&threads->lock);

    work_on(&loop);

    uv_mutex_lock(&threads->lock);
    ParallelLoop **link = &threads->loops;
    while (*link != &loop)
        link = &(*link)->next;
    *link = loop.next;
    while (loop.helpers)
        uv_cond_wait(&threads->helper_left, &threads->lock);
    uv_mutex_unlock(&threads->lock);
}

static Arena *own_scratch(void *context)
{
    (void)context;
    return &scratch;
}

Workers threads_workers(Threads *threads)
{
    return (Workers){threads, parallel_for, own_scratch, NULL};
}
