#include "server/stage.h"

#include "server/log.h"
#include "server/state_folder.h"
#include "server/vmc.h"

static const uint64_t SECOND = 1000000000;

static const uint64_t OVERLOAD_MEMORY = 10000000000;

/* How often a paused world looks after its subscribers. */
static const uint64_t TEND_INTERVAL = 100000000;

/* How often a suspended one looks at its lease. */
static const uint64_t LEASE_INTERVAL = 10000000;

Stage *stage_retain(Stage *stage)
{
    atomic_fetch_add(&stage->references, 1);
    return stage;
}

void stage_release(Stage *stage)
{
    if (atomic_fetch_sub(&stage->references, 1) > 1)
        return;
    session_close(stage->session);
    gate_free(&stage->gate);
    free(stage);
}

static uint64_t next_deadline(const Stage *stage)
{
    const World *world = stage->session->world;
    double ticks = (double)(stage->ticks_run + 1);
    return stage->origin + (uint64_t)(ticks * (double)SECOND / world->definition->tick_rate);
}

static void set_gauge(Stage *stage, int gauge, double value)
{
    atomic_store_explicit(&stage->gauges[gauge], value, memory_order_relaxed);
}

static void publish_gauges(Stage *stage)
{
    const Session *session = stage->session;
    int stopped;
    script_stops(session->script, &stopped);
    set_gauge(stage, GAUGE_ACTORS, session->world->actors.count);
    set_gauge(stage, GAUGE_PAUSED, session->paused);
    set_gauge(stage, GAUGE_TICK, (double)session->world->tick);
    set_gauge(stage, GAUGE_LUA_MEMORY, (double)script_memory(session->script));
    set_gauge(stage, GAUGE_STOPPED, stopped);
    for (int i = 0; i < GAUGE_COUNT - GAUGE_STAGES; i++)
        set_gauge(stage, GAUGE_STAGES + i, (double)session->stage_nanoseconds[i] / (double)SECOND);
    atomic_store_explicit(&stage->due_at, session->paused ? UINT64_MAX : next_deadline(stage),
                          memory_order_relaxed);
}

/* The lag is worked out here, so that it grows while the world is stuck. */
Gauges stage_gauges(Stage *stage)
{
    Gauges gauges;
    for (int i = 0; i < GAUGE_COUNT; i++)
        gauges.of[i] = stage->gauges[i];
    uint64_t due_at = stage->due_at, now = clock_now();
    gauges.of[GAUGE_LAG] = now > due_at ? (double)(now - due_at) / (double)SECOND : 0;
    return gauges;
}

bool stage_is_overloaded(Stage *stage)
{
    uint64_t skipped_at = stage->skipped_at;
    return stage_gauges(stage).of[GAUGE_LAG] > 1 ||
           (skipped_at && clock_now() < skipped_at + OVERLOAD_MEMORY);
}

bool stage_is_suspended(const Stage *stage)
{
    return stage->lease && clock_now() >= *stage->lease;
}

void stage_notice(Stage *stage)
{
    if (stage->loads_seen != stage->session->loads && !stage->destroyed) {
        stage->loads_seen = stage->session->loads;
        stage->loaded(stage->context, stage);
    }
    bool resumed = !stage->session->paused && !stage->running;
    stage->running = !stage->session->paused;
    if (resumed) {
        stage->origin = clock_now();
        stage->ticks_run = 0;
    }
    publish_gauges(stage);
    if (resumed || stage->destroyed)
        threads_hasten(stage->threads, &stage->clock.job);
}

void stage_tick(Session *session, bool stepped)
{
    uint64_t start = clock_now();
    session_tick(session, stepped);
    vmc_send(session, false);
    double seconds = (double)(clock_now() - start) / (double)SECOND;
    session->tick_seconds +=
        (seconds - session->tick_seconds) * (session->tick_seconds > 0 ? 0.05 : 1);
}

/* A world makes up for a stall of up to a second. Past that, it lets the time go. */
static void forgive_lag(Stage *stage, uint64_t now)
{
    uint64_t deadline = next_deadline(stage);
    if (now < deadline + SECOND)
        return;
    stage->origin += now - deadline;
    stage->skipped_at = now;
    set_gauge(stage, GAUGE_SKIPPED,
              stage->gauges[GAUGE_SKIPPED] + (double)(now - deadline) / (double)SECOND);
    if (now > stage->lag_logged_at + 10 * SECOND) {
        stage->lag_logged_at = now;
        log_for_world(stage->session->name, LOG_WARNING,
                      "more than a second behind real time, which it will not make up");
    }
}

/* When two more ticks are due already, this one leaves out what only looks good. */
static void tick_on_time(Stage *stage, uint64_t now)
{
    World *world = stage->session->world;
    uint64_t lateness = now - next_deadline(stage);
    bool skip_cosmetic = (double)lateness * world->definition->tick_rate > 2 * (double)SECOND;
    forgive_lag(stage, now);
    world->skip_cosmetic = skip_cosmetic;
    stage_tick(stage->session, false);
    world->skip_cosmetic = false;
    stage->ticks_run++;
    histogram_add(&stage->timekeeping->lateness, lateness);
    histogram_add(&stage->timekeeping->duration, clock_now() - now);
    set_gauge(stage, GAUGE_SKIP_COSMETIC, stage->gauges[GAUGE_SKIP_COSMETIC] + skip_cosmetic);
    publish_gauges(stage);
}

/* Ticks if it is time to, and returns when to look again. */
static uint64_t keep_time(Stage *stage)
{
    uint64_t now = clock_now();
    if (stage_is_suspended(stage)) {
        stage->origin = now;
        stage->ticks_run = 0;
        publish_gauges(stage);
        return now + LEASE_INTERVAL;
    }
    if (stage->session->paused) {
        stream_tend(stage->session->stream);
        vmc_send(stage->session, true);
        return now + TEND_INTERVAL;
    }
    if (now >= next_deadline(stage))
        tick_on_time(stage, now);
    return next_deadline(stage);
}

/* The clock has a reference of its own, until the world or the daemon ends. */
static void run_clock(Job *job)
{
    Stage *stage = CONTAINER_OF(job, Stage, clock.job);
    if (!gate_enter(&stage->gate, &stage->clock))
        return;
    /* It is posted before the stage is left, so that whoever holds it next can hasten it. */
    if (!stage->destroyed && !atomic_load(stage->stopping)) {
        uint64_t next = keep_time(stage);
        if (stage->state)
            state_folder_tend(stage->state, stage);
        threads_post_at(stage->threads, &stage_retain(stage)->clock.job, next);
    }
    gate_leave(&stage->gate);
    stage_release(stage);
}

Stage *stage_new(const Stage *settings)
{
    Stage *stage = memory_new(sizeof *stage);
    *stage = *settings;
    atomic_init(&stage->references, 1);
    atomic_init(&stage->due_at, UINT64_MAX);
    gate_init(&stage->gate, stage->threads, true);
    stage->clock.job.run = run_clock;
    return stage;
}

void stage_start(Stage *stage)
{
    threads_post(stage->threads, &stage_retain(stage)->clock.job);
    stage_notice(stage);
}
