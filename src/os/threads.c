#include "os/threads.h"

#include <assert.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"
#include "math/simd.h"
#include "os/alarm.h"
#include "os/memory_budget.h"

enum { MAX_RANGES = 16, MAX_WORKERS = 4096, SLOW_NICENESS = 10 };

/* In nanoseconds. */
enum {
    LEAST_COST = 100000,  /* that a job is queued with, so that cheap ones cannot starve any */
    LONG_JOB = 3000000,   /* after which its thread loses its place, if another job waits */
    SLOW_JOB = 100000000, /* after which it loses its priority, if the cores are all taken */
    RETRY_INTERVAL = 20000000,
};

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
    int helpers, max_helpers;
    ParallelLoop *next;
};

/* The pool has `count` places. Only a thread that has one takes jobs. */
typedef struct Worker Worker;
struct Worker {
    Threads *threads;
    uv_thread_t handle;
    pid_t id;
    int place;           /* from 1; 0 for none */
    uint64_t busy_since; /* 0 between jobs */
    bool demoted, ended;
    Worker *next;
};

struct Threads {
    uv_mutex_t lock;
    /* Only one idle thread waits for the next deadline, so that it does not wake them all. */
    uv_cond_t work_arrived, deadline_changed, helper_left, place_vacated;
    bool has_timed_waiter, has_monitor, finishing, finished;
    int idle, running;
    int vacant;       /* places without a thread */
    int spare, alive; /* threads that wait for a place, and all threads */
    JobQueue ready;
    Job *timed; /* earliest first */
    ParallelLoop *loops;
    Worker *workers;
    uv_thread_t monitor;
    Alarm alarm;
    uint64_t check_at; /* when that wakes the monitor */
    int count;
    Worker *places[];
};

static _Thread_local Arena scratch;
static _Thread_local int thread_number; /* from 1 in a pool, and otherwise 0 */

uint64_t clock_now(void)
{
    return uv_hrtime();
}

/* The one whose job began first, or NULL unless every place has a thread that is busy. */
static Worker *longest_busy(const Threads *threads)
{
    Worker *longest = NULL;
    for (int i = 0; i < threads->count; i++) {
        Worker *worker = threads->places[i];
        if (!worker || !worker->busy_since)
            return NULL;
        if (!longest || worker->busy_since < longest->busy_since)
            longest = worker;
    }
    return longest;
}

/* When a long job will be keeping another from running, unless something changes. */
static uint64_t blocked_at(const Threads *threads)
{
    const Worker *longest = threads->ready.first || threads->timed ? longest_busy(threads) : NULL;
    if (!longest)
        return UINT64_MAX;
    bool is_due = threads->ready.first || threads->finishing;
    return MAX(longest->busy_since + LONG_JOB, is_due ? 0 : threads->timed->deadline);
}

static void move_check(Threads *threads, uint64_t at)
{
    threads->check_at = at;
    alarm_set(threads->alarm, at);
}

static void alert_monitor(Threads *threads)
{
    uint64_t at = !threads->has_monitor ? UINT64_MAX : threads->finished ? 0 : blocked_at(threads);
    if (threads->has_monitor && at < threads->check_at)
        move_check(threads, at);
}

/* Each thread that finds work wakes the next, so one signal is enough. */
static void wake_one(Threads *threads)
{
    uv_cond_signal(threads->idle ? &threads->work_arrived : &threads->deadline_changed);
    alert_monitor(threads);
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

static bool run_a_job(Threads *threads, Worker *self)
{
    uint64_t now = clock_now();
    while (threads->timed && (threads->timed->deadline <= now || threads->finishing)) {
        Job *due = threads->timed;
        threads->timed = due->next;
        if (due->cost)
            make_ready(threads, due);
        else
            job_queue_add(&threads->ready, due, 0);
    }
    Job *job = job_queue_take(&threads->ready);
    if (!job)
        return false;
    self->busy_since = now;
    if (threads->ready.first || (threads->timed && !threads->has_timed_waiter))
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
    /* Most jobs end in time, and the monitor then need not wake. */
    if (threads->has_monitor && !threads->running && !threads->vacant &&
        threads->check_at < clock_now() + LONG_JOB)
        move_check(threads, UINT64_MAX);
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
    uv_cond_broadcast(&threads->place_vacated);
    alert_monitor(threads);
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
    simd_prepare_thread();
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

/* Needs the pool's mutex. Returns libuv's status. */
static int start_worker(Threads *threads)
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

static void join_worker(Worker *worker)
{
    uv_thread_join(&worker->handle);
    free(worker);
}

static bool join_an_ended_worker(Threads *threads)
{
    Worker **link = &threads->workers;
    while (*link && !(*link)->ended)
        link = &(*link)->next;
    Worker *ended = *link;
    if (!ended)
        return false;
    *link = ended->next;
    threads->alive--;
    uv_mutex_unlock(&threads->lock);
    join_worker(ended);
    uv_mutex_lock(&threads->lock);
    return true;
}

/* The system shares the cores equally among threads, which would leave little for a healthy world
 * among many slow ones. */
static void demote_slow_workers(Threads *threads, uint64_t now)
{
    for (Worker *worker = threads->workers; worker; worker = worker->next) {
        if (worker->place || worker->demoted || !worker->busy_since ||
            now < worker->busy_since + SLOW_JOB)
            continue;
        worker->demoted = true;
        setpriority(PRIO_PROCESS, (id_t)worker->id, getpriority(PRIO_PROCESS, 0) + SLOW_NICENESS);
    }
}

/* Returns when to check again. */
static uint64_t check_places(Threads *threads, int cores)
{
    uint64_t now = clock_now();
    if (blocked_at(threads) <= now) {
        Worker *longest = longest_busy(threads);
        threads->places[longest->place - 1] = NULL;
        longest->place = 0;
        threads->vacant++;
        uv_cond_signal(&threads->place_vacated);
    }
    if (threads->vacant > threads->spare && threads->alive < MAX_WORKERS && !memory_is_exhausted())
        start_worker(threads);
    bool is_crowded = threads->running > MAX(cores, threads->count);
    if (is_crowded)
        demote_slow_workers(threads, now);
    bool must_retry = is_crowded || threads->vacant > threads->spare;
    return MIN(blocked_at(threads), must_retry ? now + RETRY_INTERVAL : UINT64_MAX);
}

/* As in Go's scheduler, one thread does nothing but take places from jobs that run long. */
static void monitor(void *argument)
{
    Threads *threads = argument;
    int cores = (int)uv_available_parallelism();
    uv_mutex_lock(&threads->lock);
    while (!threads->finished) {
        if (join_an_ended_worker(threads))
            continue;
        move_check(threads, check_places(threads, cores));
        uv_mutex_unlock(&threads->lock);
        alarm_wait(threads->alarm);
        uv_mutex_lock(&threads->lock);
    }
    uv_mutex_unlock(&threads->lock);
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
        status = start_worker(threads);
    uv_mutex_unlock(&threads->lock);
    if (status == 0)
        return threads;
    error_format(err, "cannot start %d threads: %s", count, uv_strerror(status));
    threads_free(threads);
    return NULL;
}

bool threads_allow_spares(Threads *threads, Error *err)
{
    assert(threads->count && !threads->has_monitor);
    if (!alarm_open(&threads->alarm))
        return FAIL(err, "the system gives no timer");
    uv_mutex_lock(&threads->lock);
    int status = uv_thread_create(&threads->monitor, monitor, threads);
    threads->has_monitor = status == 0;
    uv_mutex_unlock(&threads->lock);
    if (status < 0)
        alarm_close(threads->alarm);
    return status == 0 || FAIL(err, "cannot start a thread: %s", uv_strerror(status));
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
        join_worker(worker);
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
    free(threads);
    arena_free(&scratch);
}

bool threads_try_post(Threads *threads, Job *job)
{
    assert(job->run);
    uv_mutex_lock(&threads->lock);
    bool is_posted = !threads->finished;
    if (is_posted) {
        make_ready(threads, job);
        wake_one(threads);
    }
    uv_mutex_unlock(&threads->lock);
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
    Job **link = &threads->timed;
    while (*link && (*link)->deadline <= deadline)
        link = &(*link)->next;
    job->deadline = deadline;
    job->next = *link;
    *link = job;
    if (link == &threads->timed) {
        uv_cond_signal(threads->has_timed_waiter ? &threads->deadline_changed
                                                 : &threads->work_arrived);
        alert_monitor(threads);
    }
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
