/* A lock for jobs. Those that find it held queue without keeping a thread. */
#pragma once
#include <uv.h>

#include "os/threads.h"

/* A job's place in the queue. */
typedef struct JobWaiter JobWaiter;
struct JobWaiter {
    Job job;
    JobWaiter *next;
    bool granted;
};

typedef enum {
    TURN_FIRST,    /* before all others */
    TURN_RATIONED, /* before those in order, but all of these together get a quarter of the time */
    TURN_IN_ORDER,
    TURN_KINDS
} TurnKind;

typedef struct {
    Threads *threads;
    uv_mutex_t mutex;
    bool held;
    struct {
        JobWaiter *first, *last;
    } waiting[TURN_KINDS];
    uint64_t rationed_since; /* when the holder got it, if its turn is rationed; otherwise 0 */
    uint64_t next_ration;    /* until then no rationed turn begins */
    Job refill;              /* posted for that time */
    bool awaits_refill;
} JobLock;

void job_lock_init(JobLock *lock, Threads *threads, bool held);
void job_lock_free(JobLock *lock);

/* Returns true if the caller now holds the lock. If not, it must return at once: its job will be
 * run again when the lock is its own, and this call then succeeds. */
bool job_lock_enter_as(JobLock *lock, JobWaiter *waiter, TurnKind kind);

static inline bool job_lock_enter(JobLock *lock, JobWaiter *waiter)
{
    return job_lock_enter_as(lock, waiter, TURN_IN_ORDER);
}

/* For a thread that is no job. Takes the lock only if it is free. */
bool job_lock_try_enter(JobLock *lock);
void job_lock_leave(JobLock *lock);

bool job_lock_has_waiters(JobLock *lock, TurnKind kind);

/* For assertions. A job changes threads, so this cannot tell which job holds it. */
bool job_lock_is_held(JobLock *lock);
