#include "os/threads.h"

#include <assert.h>
#include <stdatomic.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"
#include "os/thread_pool.h"

enum { MAX_RANGES = 16 };

/* Nanoseconds that a job is queued with at least, so that cheap ones cannot starve any. */
enum { LEAST_COST = 100000 };

/* A range of a loop's tasks. Each thread starts on the same range every time, so that it finds the
 * last tick's data in its own caches, and then helps with the others. */
typedef struct {
    _Alignas(64) atomic_int next;
    int end;
} WorkRange;

/* One call of parallel_for. It lives on the caller's stack. */
struct ParallelLoop {
    WorkerTask *task;
    void *argument;
    WorkRange *ranges;
    int range_count, chunk;
    atomic_bool all_claimed;
    int helpers, max_helpers;
    ParallelLoop *next;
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
    monitor_alert(threads);
}

/* The same, but after unlocking, or the woken thread would at once wait for the mutex. */
static void unlock_and_wake_one(Threads *threads)
{
    uv_cond_t *condition = threads->idle ? &threads->work_arrived : &threads->deadline_changed;
    monitor_alert(threads);
    uv_mutex_unlock(&threads->lock);
    uv_cond_signal(condition);
}

/* No job costs the others more than it takes to lose its place. */
static void make_ready(Threads *threads, Job *job)
{
    job_queue_add(&threads->ready, job, CLAMP(job->cost, (uint64_t)LEAST_COST, (uint64_t)LONG_JOB));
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

static bool join_loop(Threads *threads, Worker *self)
{
    ParallelLoop *loop = threads->loops;
    while (loop && (loop->all_claimed || loop->helpers == loop->max_helpers))
        loop = loop->next;
    if (!loop)
        return false;
    loop->helpers++;
    self->busy_since = clock_now();
    wake_one(threads);
    uv_mutex_unlock(&threads->lock);
    work_on(loop);
    uv_mutex_lock(&threads->lock);
    self->busy_since = 0;
    if (--loop->helpers == 0)
        uv_cond_broadcast(&threads->helper_left);
    return true;
}

static void stop_waiting(Threads *threads, Job *job)
{
    due_queue_remove(&threads->timed, &job->due);
    job->is_timed = false;
}

static bool run_a_job(Threads *threads, Worker *self)
{
    uint64_t now = clock_now();
    int64_t until = threads->finishing ? INT64_MAX : (int64_t)now;
    for (DueEntry *entry; (entry = due_queue_peek(&threads->timed, until)) != NULL;) {
        Job *due = CONTAINER_OF(entry, Job, due);
        stop_waiting(threads, due);
        if (due->cost)
            make_ready(threads, due);
        else
            job_queue_add(&threads->ready, due, 0);
    }
    Job *job = job_queue_take(&threads->ready);
    if (!job)
        return false;
    self->busy_since = now;
    if (threads->ready.first || (threads->timed.first && !threads->has_timed_waiter))
        wake_one(threads);
    threads->running++;
    uv_mutex_unlock(&threads->lock);
    job->run(job);
    uv_mutex_lock(&threads->lock);
    threads->running--;
    self->busy_since = 0;
    return true;
}

static void wait_for_work(Threads *threads)
{
    monitor_relax(threads);
    if (threads->has_timed_waiter || !threads->timed.first) {
        threads->idle++;
        uv_cond_wait(&threads->work_arrived, &threads->lock);
        threads->idle--;
        return;
    }
    uint64_t now = clock_now(), deadline = next_deadline(threads);
    threads->has_timed_waiter = true;
    (void)uv_cond_timedwait(&threads->deadline_changed, &threads->lock,
                            deadline > now ? deadline - now : 0);
    threads->has_timed_waiter = false;
}

static void wake_all(Threads *threads)
{
    uv_cond_broadcast(&threads->work_arrived);
    uv_cond_broadcast(&threads->deadline_changed);
    uv_cond_broadcast(&threads->place_vacated);
    monitor_alert(threads);
}

/* The caller is counted as a spare. Returns false if the pool has finished instead. */
static bool take_place(Threads *threads, Worker *self)
{
    const uint64_t keep_scratch = 5000000000;
    while (!threads->vacant && !threads->finished) {
        if (!scratch.first)
            uv_cond_wait(&threads->place_vacated, &threads->lock);
        else if (uv_cond_timedwait(&threads->place_vacated, &threads->lock, keep_scratch) != 0)
            arena_free(&scratch);
    }
    threads->spare--;
    if (threads->finished)
        return false;
    int index = 0;
    while (threads->places[index])
        index++;
    threads->places[index] = self;
    threads->vacant--;
    thread_number = self->place = index + 1;
    return true;
}

static void work_in_place(Threads *threads, Worker *self)
{
    while (self->place && !threads->finished) {
        if (run_a_job(threads, self) || join_loop(threads, self))
            continue;
        threads->finished = threads->finishing && !threads->running;
        if (!threads->finished)
            wait_for_work(threads);
    }
    if (threads->finishing)
        wake_all(threads);
}

/* A thread cannot raise its priority again, so one that was demoted ends. */
static void serve(void *argument)
{
    Worker *self = argument;
    Threads *threads = self->threads;
    uv_mutex_lock(&threads->lock);
    self->id = gettid();
    while (take_place(threads, self)) {
        work_in_place(threads, self);
        if (self->demoted)
            break;
        threads->spare++;
    }
    self->ended = true;
    uv_mutex_unlock(&threads->lock);
    arena_free(&scratch);
}

int worker_start(Threads *threads)
{
    Worker *worker = memory_new(sizeof *worker);
    *worker = (Worker){threads, .next = threads->workers};
    int status = uv_thread_create(&worker->handle, serve, worker);
    if (status < 0) {
        free(worker);
        return status;
    }
    threads->workers = worker;
    threads->spare++;
    threads->alive++;
    return 0;
}

void worker_join(Worker *worker)
{
    uv_thread_join(&worker->handle);
    free(worker);
}

Threads *threads_new(int count, Error *err)
{
    Threads *threads = memory_new(sizeof *threads + sizeof(Worker *) * (size_t)count);
    threads->count = threads->vacant = count;
    uv_mutex_init(&threads->lock);
    uv_cond_init(&threads->work_arrived);
    uv_cond_init(&threads->deadline_changed);
    uv_cond_init(&threads->helper_left);
    uv_cond_init(&threads->place_vacated);
    int status = 0;
    uv_mutex_lock(&threads->lock);
    while (threads->alive < count && status == 0)
        status = worker_start(threads);
    uv_mutex_unlock(&threads->lock);
    if (status == 0)
        return threads;
    error_format(err, "cannot start %d threads: %s", count, uv_strerror(status));
    threads_free(threads);
    return NULL;
}

void threads_finish(Threads *threads)
{
    uv_mutex_lock(&threads->lock);
    threads->finishing = true;
    wake_all(threads);
    uv_mutex_unlock(&threads->lock);
    if (threads->has_monitor)
        uv_thread_join(&threads->monitor);
    for (Worker *worker = threads->workers, *next; worker; worker = next) {
        next = worker->next;
        worker_join(worker);
    }
    if (threads->has_monitor)
        alarm_close(threads->alarm);
    threads->workers = NULL;
    threads->has_monitor = false;
    threads->count = 0;
}

void threads_free(Threads *threads)
{
    threads_finish(threads);
    uv_cond_destroy(&threads->work_arrived);
    uv_cond_destroy(&threads->deadline_changed);
    uv_cond_destroy(&threads->helper_left);
    uv_cond_destroy(&threads->place_vacated);
    uv_mutex_destroy(&threads->lock);
    free(threads->timed.heap.items);
    free(threads);
    arena_free(&scratch);
}

bool threads_try_post(Threads *threads, Job *job)
{
    assert(job->run);
    uv_mutex_lock(&threads->lock);
    bool is_posted = !threads->finished;
    if (is_posted)
        make_ready(threads, job);
    unlock_and_wake_one(threads);
    return is_posted;
}

void threads_post(Threads *threads, Job *job)
{
    threads_try_post(threads, job);
}

void threads_post_first(Threads *threads, Job *job)
{
    assert(job->run);
    uv_mutex_lock(&threads->lock);
    job_queue_add(&threads->ready, job, 0);
    wake_one(threads);
    uv_mutex_unlock(&threads->lock);
}

void threads_post_at(Threads *threads, Job *job, uint64_t deadline)
{
    assert(job->run);
    uv_mutex_lock(&threads->lock);
    bool is_first = deadline < next_deadline(threads);
    assert(!job->is_timed && deadline <= INT64_MAX);
    due_queue_add(&threads->timed, &job->due, (int64_t)deadline);
    job->is_timed = true;
    if (is_first) {
        uv_cond_signal(threads->has_timed_waiter ? &threads->deadline_changed
                                                 : &threads->work_arrived);
        monitor_alert(threads);
    }
    uv_mutex_unlock(&threads->lock);
}

void threads_run_now(Threads *threads, Job *job)
{
    uv_mutex_lock(&threads->lock);
    if (job->is_timed) {
        stop_waiting(threads, job);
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
    ParallelLoop loop = {task,
                         argument,
                         ranges,
                         range_count,
                         .chunk = MAX(count / (CHUNKS_PER_THREAD * MAX(workers, 1)), 1),
                         .max_helpers = workers - 1};
    if (count < 2 || workers < 2) {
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
