#include "scheduler/world_runner.h"

#include <assert.h>

#include "os/log.h"
#include "scheduler/vmc.h"
#include "stream/stream.h"

static const uint64_t SECOND = 1000000000;

static const uint64_t OVERLOAD_WINDOW = 10000000000;

/* How often a paused world serves its subscribers. */
static const uint64_t PAUSED_POLL_INTERVAL = 100000000;

/* How often a suspended world checks its lease. */
static const uint64_t LEASE_POLL_INTERVAL = 10000000;

/* What readers may add to a tick's lateness at one go. */
static const uint64_t READERS_TURN = 2000000;

WorldRunner *runner_retain(WorldRunner *runner)
{
    atomic_fetch_add(&runner->references, 1);
    return runner;
}

void runner_release(WorldRunner *runner)
{
    if (atomic_fetch_sub(&runner->references, 1) > 1)
        return;
    session_close(runner->session);
    job_lock_free(&runner->lock);
    job_lock_free(&runner->long_reads);
    mutex_free(&runner->models_lock);
    free(runner);
}

static uint64_t next_deadline(const WorldRunner *runner)
{
    const World *world = runner->session->world;
    double ticks = (double)(runner->ticks_run + 1);
    return runner->origin + (uint64_t)(ticks * (double)SECOND / world->definition->tick_rate);
}

static void set_gauge(WorldRunner *runner, int gauge, double value)
{
    atomic_store_explicit(&runner->gauges[gauge], value, memory_order_relaxed);
}

static void publish_gauges(WorldRunner *runner)
{
    const Session *session = runner->session;
    int stopped;
    script_stops(session->script, &stopped);
    set_gauge(runner, GAUGE_ACTORS, session->world->actors.count);
    set_gauge(runner, GAUGE_PAUSED, session->paused);
    set_gauge(runner, GAUGE_TICK, (double)session->world->tick);
    set_gauge(runner, GAUGE_LUA_MEMORY, (double)script_memory(session->script));
    set_gauge(runner, GAUGE_STOPPED, stopped);
    set_gauge(runner, GAUGE_SAVE_FAILING, runner->saves.is_failing);
    if (session->log) {
        Error unused;
        set_gauge(runner, GAUGE_LOG_FAILING, !world_log_check(session->log, &unused));
        set_gauge(runner, GAUGE_LOG_BACKLOG, (double)world_log_backlog(session->log));
    }
    for (int i = 0; i < GAUGE_COUNT - GAUGE_PHASES; i++)
        set_gauge(runner, GAUGE_PHASES + i, (double)session->phase_nanoseconds[i] / (double)SECOND);
    atomic_store_explicit(&runner->due_at, session->paused ? UINT64_MAX : next_deadline(runner),
                          memory_order_relaxed);
}

/* The lag is worked out here, so that it grows while the world is stuck. */
Gauges runner_gauges(WorldRunner *runner)
{
    Gauges gauges;
    for (int i = 0; i < GAUGE_COUNT; i++)
        gauges.of[i] = runner->gauges[i];
    uint64_t due_at = runner->due_at, now = clock_now();
    gauges.of[GAUGE_LAG] = now > due_at ? (double)(now - due_at) / (double)SECOND : 0;
    return gauges;
}

bool runner_is_overloaded(WorldRunner *runner)
{
    uint64_t skipped_at = runner->skipped_at;
    return runner_gauges(runner).of[GAUGE_LAG] > 1 ||
           (skipped_at && clock_now() < skipped_at + OVERLOAD_WINDOW);
}

bool runner_is_suspended(WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock));
    return runner->lease && clock_now() >= *runner->lease;
}

bool runner_lacks_memory(WorldRunner *runner)
{
    static LogThrottle throttle;
    bool lacks = memory_growth_is_excessive(&runner->growth);
    if (lacks && !runner->lacks_memory) {
        Error why;
        memory_fail(&why);
        error_prepend(&why,
                      "world '%s' stands still, as it keeps growing: ", runner->session->name);
        log_throttled(&throttle, why.message);
    }
    atomic_store_explicit(&runner->lacks_memory, lacks, memory_order_relaxed);
    return lacks;
}

bool runner_is_too_near_a_tick(const WorldRunner *runner, int kind)
{
    const uint64_t guess_for_an_actor = 1000;
    assert(kind >= 0 && kind < READ_KINDS);
    uint64_t takes = runner->read_times[kind];
    if (!takes)
        takes = guess_for_an_actor * (uint64_t)runner->session->world->actors.count;
    if (!runner->running || takes < READERS_TURN)
        return false;
    uint64_t now = clock_now();
    return now + takes > runner->due_at && now > runner->ticked_at + READERS_TURN;
}

void runner_note_read(WorldRunner *runner, int kind, uint64_t nanoseconds)
{
    runner->read_times[kind] = MAX(nanoseconds, runner->read_times[kind] / 2) + 1;
}

typedef struct {
    JobWaiter waiter;
    WorldRunner *runner;
    void (*task)(void *context);
    void *context;
} LockedTask;

static void run_locked_task(Job *job)
{
    LockedTask *locked = CONTAINER_OF(job, LockedTask, waiter.job);
    if (!job_lock_enter(&locked->runner->lock, &locked->waiter))
        return;
    locked->task(locked->context);
    job_lock_leave(&locked->runner->lock);
    runner_release(locked->runner);
    free(locked);
}

void runner_run_locked(WorldRunner *runner, void (*task)(void *context), void *context)
{
    LockedTask *locked = memory_new(sizeof *locked);
    *locked = (LockedTask){{.job.run = run_locked_task}, runner, task, context};
    threads_post(runner->threads, &locked->waiter.job);
}

void runner_refresh(WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock));
    if (runner->loads_seen != runner->session->loads && !runner->destroyed) {
        runner->loads_seen = runner->session->loads;
        runner->loaded(runner->context, runner);
    }
    bool resumed = !runner->session->paused && !runner->running;
    runner->running = !runner->session->paused;
    if (resumed) {
        runner->origin = clock_now();
        runner->ticks_run = 0;
    }
    publish_gauges(runner);
    if (resumed || runner->destroyed)
        threads_run_now(runner->threads, &runner->clock.job);
}

void runner_tick(Session *session, bool stepped)
{
    uint64_t start = clock_now();
    session_tick(session, stepped);
    vmc_send(session, false);
    double seconds = (double)(clock_now() - start) / (double)SECOND;
    session->tick_seconds +=
        (seconds - session->tick_seconds) * (session->tick_seconds > 0 ? 0.05 : 1);
}

/* A world catches up after a stall of up to a second. Longer lag is dropped. */
static void drop_lag(WorldRunner *runner, uint64_t now)
{
    uint64_t deadline = next_deadline(runner);
    if (now < deadline + SECOND)
        return;
    runner->origin += now - deadline;
    runner->skipped_at = now;
    set_gauge(runner, GAUGE_SKIPPED,
              runner->gauges[GAUGE_SKIPPED] + (double)(now - deadline) / (double)SECOND);
    if (now > runner->lag_logged_at + 10 * SECOND) {
        runner->lag_logged_at = now;
        log_for_world(runner->session->name, LOG_WARNING,
                      "more than a second behind real time, which it will not make up");
    }
}

/* When two more ticks are due already, this one skips cosmetic work. */
static void run_real_time_tick(WorldRunner *runner, uint64_t now)
{
    World *world = runner->session->world;
    uint64_t lateness = now - next_deadline(runner);
    bool skip_cosmetic = (double)lateness * world->definition->tick_rate > 2 * (double)SECOND;
    drop_lag(runner, now);
    world->skip_cosmetic = skip_cosmetic;
    memory_growth_begin(&runner->growth);
    runner_tick(runner->session, false);
    memory_growth_end(&runner->growth);
    world->skip_cosmetic = false;
    runner->ticks_run++;
    histogram_add(&runner->histograms->lateness, lateness);
    runner->ticked_at = clock_now();
    histogram_add(&runner->histograms->duration, runner->ticked_at - now);
    set_gauge(runner, GAUGE_SKIP_COSMETIC, runner->gauges[GAUGE_SKIP_COSMETIC] + skip_cosmetic);
    publish_gauges(runner);
}

/* Returns when to run the clock again. */
static uint64_t tick_if_due(WorldRunner *runner)
{
    uint64_t now = clock_now();
    const WorldLog *log = runner->session->log;
    if (runner_is_suspended(runner) || (log && world_log_is_full(log))) {
        runner->origin = now;
        runner->ticks_run = 0;
        publish_gauges(runner);
        return now + LEASE_POLL_INTERVAL;
    }
    if (runner_lacks_memory(runner) || runner->session->paused) {
        runner->origin = now;
        runner->ticks_run = 0;
        stream_poll(stream_of(runner->session));
        vmc_send(runner->session, true);
        publish_gauges(runner);
        return now + PAUSED_POLL_INTERVAL;
    }
    if (now < next_deadline(runner))
        return next_deadline(runner);
    run_real_time_tick(runner, now);
    if (next_deadline(runner) > runner->ticked_at)
        return next_deadline(runner);
    /* A world that is behind takes turns with other jobs, and leaves its readers their share. */
    runner->clock.job.cost = runner->ticked_at - now + 1;
    bool is_read = job_lock_has_waiters(&runner->lock, TURN_RATIONED);
    return runner->ticked_at + (is_read ? MIN(runner->clock.job.cost / 4, READERS_TURN) : 0);
}

/* The clock's job has its own reference, until the world or the daemon ends. */
static void run_clock(Job *job)
{
    WorldRunner *runner = CONTAINER_OF(job, WorldRunner, clock.job);
    if (!job_lock_enter_as(&runner->lock, &runner->clock, job->cost ? TURN_IN_ORDER : TURN_FIRST))
        return;
    job->cost = 0;
    /* Posted before unlocking, so that the next lock owner can make it run early. */
    if (!runner->destroyed && !atomic_load(runner->stopping)) {
        uint64_t next = tick_if_due(runner);
        runner->polled(runner->context, runner);
        threads_post_at(runner->threads, &runner_retain(runner)->clock.job, next);
    }
    job_lock_leave(&runner->lock);
    runner_release(runner);
}

WorldRunner *runner_new(const WorldRunner *settings)
{
    WorldRunner *runner = memory_new(sizeof *runner);
    *runner = *settings;
    atomic_init(&runner->references, 1);
    atomic_init(&runner->due_at, UINT64_MAX);
    job_lock_init(&runner->lock, runner->threads, true);
    job_lock_init(&runner->long_reads, runner->threads, false);
    mutex_init(&runner->models_lock);
    runner->clock.job.run = run_clock;
    stream_attach(runner->session);
    return runner;
}

void runner_start(WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock));
    threads_post(runner->threads, &runner_retain(runner)->clock.job);
    runner_refresh(runner);
}
