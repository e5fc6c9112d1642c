/* Runs one world in the daemon: its session, its lock and its real-time clock.
 *
 * One job at a time holds the world's lock. The others queue without keeping a thread, so a busy
 * world does not delay the rest. */
#pragma once
#include <stdatomic.h>

#include "os/histogram.h"
#include "os/job_lock.h"
#include "os/memory_budget.h"
#include "os/mutex.h"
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
    GAUGE_SAVE_FAILING,
    GAUGE_LOG_FAILING,
    GAUGE_LOG_BACKLOG,
    GAUGE_PHASES, /* the first of the phases of a tick */
    GAUGE_COUNT = GAUGE_PHASES + 3
};

typedef struct {
    double of[GAUGE_COUNT];
} Gauges;

enum { READ_KINDS = 128 };

typedef struct WorldRunner WorldRunner;
struct WorldRunner {
    Session *session; /* guarded by `lock`, except for its name and path */
    Threads *threads;
    const atomic_bool *stopping;
    TickHistograms *histograms;
    /* Called with the lock held when the session has loaded a script, or tried to. */
    void (*loaded)(void *context, WorldRunner *runner);
    /* Called with the lock held each time the clock has run, whether or not it ticked. */
    void (*polled)(void *context, WorldRunner *runner);
    void *context;
    atomic_int references;
    JobLock lock;
    JobLock long_reads; /* for what a read does after it has let go of `lock` */
    Mutex models_lock;  /* see Call */

    /* Written with the lock held. Any thread may read them. */
    _Atomic double gauges[GAUGE_COUNT];
    _Atomic uint64_t due_at; /* of the next tick; UINT64_MAX while paused */
    atomic_bool lacks_memory;
    _Atomic uint64_t skipped_at; /* when it last dropped lag */

    /* Guarded by `lock`. */
    bool destroyed;
    const _Atomic uint64_t *lease; /* when it expires, or NULL if none is needed */
    bool running;                  /* the clock has seen it run since the last pause */
    uint32_t loads_seen;
    JobWaiter clock;
    uint64_t origin;   /* every deadline is counted from this time */
    int64_t ticks_run; /* since `origin`; a restore does not change it */
    uint64_t lag_logged_at;
    MemoryGrowth growth;
    uint64_t ticked_at;              /* when the last real-time tick ended */
    uint64_t read_times[READ_KINDS]; /* what each kind has taken lately; 0 before the first */
    struct {
        struct LogFile *log_file; /* set before the runner is shared, and never changed */
        uint64_t due_at, retry_at;
        uint64_t log_position; /* of the last that was written */
        size_t size;           /* of the same */
        int under_way;
        bool is_needed, is_failing; /* the first, whether or not the log has grown */
    } saves;                        /* the state folder's */
};

/* Copies the members up to `context`, and takes ownership of the session. Returns it locked, with
 * one reference. */
WorldRunner *runner_new(const WorldRunner *settings);

/* Starts the clock. Needs the lock. */
void runner_start(WorldRunner *runner);

WorldRunner *runner_retain(WorldRunner *runner);
void runner_release(WorldRunner *runner);

/* Call it, with the lock held, after anything that may have paused, resumed, reloaded or destroyed
 * the world. */
void runner_refresh(WorldRunner *runner);

/* Whether its lease has expired, so that it may neither tick nor take requests. Needs the lock. */
bool runner_is_suspended(WorldRunner *runner);

/* Whether it has grown so much, in a daemon that is short of memory, that it must stand still.
 * Needs the lock. */
bool runner_lacks_memory(WorldRunner *runner);

/* Whether a read of this kind would hold up the next tick, and would do so less if it began just
 * after one. Both need the lock. */
bool runner_is_too_near_a_tick(const WorldRunner *runner, int kind);
void runner_note_read(WorldRunner *runner, int kind, uint64_t nanoseconds);

/* Calls `task` under the world's lock, soon. Takes over a reference to the runner. */
void runner_run_locked(WorldRunner *runner, void (*task)(void *context), void *context);

/* These need no lock. A world is overloaded while it is over a second behind real time, and for ten
 * seconds after it has dropped lag. */
Gauges runner_gauges(WorldRunner *runner);
bool runner_is_overloaded(WorldRunner *runner);

/* Runs one tick, sends VMC, and updates the session's mean tick time. */
void runner_tick(Session *session, bool stepped);
