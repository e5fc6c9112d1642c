/* As in Go's scheduler, one thread does nothing but take places from jobs that run long. */
#include <assert.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "os/memory_budget.h"
#include "os/thread_pool.h"
#include "os/threads.h"

enum { MAX_WORKERS = 4096, SLOW_NICENESS = 10 };

/* In nanoseconds. */
enum {
    SLOW_JOB =
        100000000, /* after which its thread loses its priority, if the cores are all taken */
    RETRY_INTERVAL = 20000000,
};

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
    const Worker *longest =
        threads->ready.first || threads->timed.first ? longest_busy(threads) : NULL;
    if (!longest)
        return UINT64_MAX;
    bool is_due = threads->ready.first || threads->finishing;
    return MAX(longest->busy_since + LONG_JOB, is_due ? 0 : next_deadline(threads));
}

static void move_check(Threads *threads, uint64_t at)
{
    threads->check_at = at;
    alarm_set(threads->alarm, at);
}

void monitor_alert(Threads *threads)
{
    uint64_t at = !threads->has_monitor ? UINT64_MAX : threads->finished ? 0 : blocked_at(threads);
    if (threads->has_monitor && at < threads->check_at)
        move_check(threads, at);
}

/* Most jobs end in time, and the monitor then need not wake. */
void monitor_relax(Threads *threads)
{
    if (threads->has_monitor && !threads->running && !threads->vacant &&
        threads->check_at < clock_now() + LONG_JOB)
        move_check(threads, UINT64_MAX);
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
    worker_join(ended);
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
        worker_start(threads);
    bool is_crowded = threads->running > MAX(cores, threads->count);
    if (is_crowded)
        demote_slow_workers(threads, now);
    bool must_retry = is_crowded || threads->vacant > threads->spare;
    return MIN(blocked_at(threads), must_retry ? now + RETRY_INTERVAL : UINT64_MAX);
}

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
