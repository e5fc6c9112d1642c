/* A stage is a world in the daemon: its host, whose turn it is to use it, and its real-time clock.
 *
 * One job at a time holds a stage, by its gate, so a busy world does not hold up the rest. */
#pragma once
#include <stdatomic.h>

#include "os/histogram.h"
#include "os/job_lock.h"
#include "session/session.h"

/* Of all worlds' real-time ticks. */
typedef struct {
    Histogram duration, lateness;
} TickHistograms;

enum {
    GAUGE_ACTORS,
    GAUGE_PAUSED,
    GAUGE_TICK,
    GAUGE_LAG,
    GAUGE_SKIPPED,
    GAUGE_SKIP_COSMETIC,
    GAUGE_LUA_MEMORY,
    GAUGE_STOPPED,
    GAUGE_PHASES, /* and one for each further stage of a tick */
    GAUGE_COUNT = GAUGE_PHASES + 3
};

typedef struct {
    double of[GAUGE_COUNT];
} Gauges;

typedef struct WorldRunner WorldRunner;
struct WorldRunner {
    Session *session; /* its name and path may always be read; the rest is the holder's */
    Threads *threads;
    const atomic_bool *stopping;
    TickHistograms *histograms;
    /* Told, by the holder, when the host has loaded a script or tried to. */
    void (*loaded)(void *context, WorldRunner *runner);
    /* Called with the lock held each time the clock has run, whether or not it ticked. */
    void (*polled)(void *context, WorldRunner *runner);
    void *context;
    atomic_int references;
    JobLock lock;

    /* The holder writes these, and anyone may read them. */
    _Atomic double gauges[GAUGE_COUNT];
    _Atomic uint64_t due_at;     /* of the next tick; UINT64_MAX while paused */
    _Atomic uint64_t skipped_at; /* when it last let time go */

    /* The holder's. */
    bool destroyed;
    const _Atomic uint64_t *lease; /* if not NULL, the moment from which it must stand still */
    bool running;                  /* whether the clock has seen it run since it was last paused */
    uint32_t loads_seen;
    JobWaiter clock;
    uint64_t origin;   /* the moment from which every deadline is counted */
    int64_t ticks_run; /* since then; a restore moves the world's tick, and not this */
    uint64_t lag_logged_at;
    struct {
        uint64_t due_at, fingerprint; /* the second is of the last, or 0 */
        int under_way;
    } saves;
};

/* Takes over the host. The members up to `state` are given. The caller holds the new stage, and
 * has its one reference. */
WorldRunner *runner_new(const WorldRunner *settings);

/* Starts the clock. */
void runner_start(WorldRunner *runner);

WorldRunner *runner_retain(WorldRunner *runner);
void runner_release(WorldRunner *runner);

/* The holder calls this after it may have paused, resumed, reloaded or destroyed the world. */
void runner_refresh(WorldRunner *runner);

/* For the holder: whether it may neither tick nor take requests, for want of a lease. */
bool runner_is_suspended(WorldRunner *runner);

/* These need no hold on it. Overloaded is a second behind, now or a moment ago. */
Gauges runner_gauges(WorldRunner *runner);
bool runner_is_overloaded(WorldRunner *runner);

/* One tick, timed. */
void runner_tick(Session *session, bool stepped);
