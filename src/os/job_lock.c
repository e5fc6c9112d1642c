#include "os/job_lock.h"

#include <assert.h>

#include "base/memory.h"

enum {
    RATION = 4,           /* a rationed turn counts this many times its length */
    MAX_UNUSED = 4000000, /* nanoseconds, as they are counted, that can be saved up */
};

static bool may_begin(const JobLock *lock, TurnKind kind)
{
    return kind != TURN_RATIONED || (!lock->awaits_refill && clock_now() >= lock->next_ration);
}

static void begin_turn(JobLock *lock, TurnKind kind)
{
    lock->held = true;
    lock->rationed_since = kind == TURN_RATIONED ? clock_now() : 0;
}

/* Gives a free lock to the next waiter, and unlocks the mutex. A refill is only ever awaited by
 * waiters, whose references keep the lock alive. */
static void pass_on(JobLock *lock)
{
    JobWaiter *waiter = NULL;
    for (TurnKind kind = 0; kind < TURN_KINDS && !lock->held; kind++) {
        if (!lock->waiting[kind].first || !may_begin(lock, kind))
            continue;
        waiter = lock->waiting[kind].first;
        lock->waiting[kind].first = waiter->next;
        waiter->granted = true;
        begin_turn(lock, kind);
    }
    Threads *threads = lock->threads;
    if (!lock->held && lock->waiting[TURN_RATIONED].first && !lock->awaits_refill) {
        lock->awaits_refill = true;
        threads_post_at(threads, &lock->refill, lock->next_ration);
    }
    uv_mutex_unlock(&lock->mutex);
    if (waiter)
        threads_post_first(threads, &waiter->job);
}

/* A pool that is finishing runs this early. */
static void refill(Job *job)
{
    JobLock *lock = CONTAINER_OF(job, JobLock, refill);
    uv_mutex_lock(&lock->mutex);
    lock->awaits_refill = false;
    lock->next_ration = MIN(lock->next_ration, clock_now());
    pass_on(lock);
}

void job_lock_init(JobLock *lock, Threads *threads, bool held)
{
    *lock = (JobLock){threads, .held = held, .refill.run = refill};
    uv_mutex_init(&lock->mutex);
}

void job_lock_free(JobLock *lock)
{
    assert(!lock->awaits_refill);
    uv_mutex_destroy(&lock->mutex);
}

bool job_lock_enter_as(JobLock *lock, JobWaiter *waiter, TurnKind kind)
{
    uv_mutex_lock(&lock->mutex);
    bool granted = waiter->granted;
    waiter->granted = false;
    if (granted || (!lock->held && may_begin(lock, kind))) {
        if (!granted)
            begin_turn(lock, kind);
        uv_mutex_unlock(&lock->mutex);
        return true;
    }
    waiter->next = NULL;
    *(lock->waiting[kind].first ? &lock->waiting[kind].last->next : &lock->waiting[kind].first) =
        waiter;
    lock->waiting[kind].last = waiter;
    pass_on(lock);
    return false;
}

bool job_lock_try_enter(JobLock *lock)
{
    uv_mutex_lock(&lock->mutex);
    bool entered = !lock->held;
    if (entered)
        begin_turn(lock, TURN_FIRST);
    uv_mutex_unlock(&lock->mutex);
    return entered;
}

void job_lock_leave(JobLock *lock)
{
    uv_mutex_lock(&lock->mutex);
    assert(lock->held);
    lock->held = false;
    uint64_t since = lock->rationed_since;
    if (since)
        lock->next_ration =
            MAX(lock->next_ration, since - MAX_UNUSED) + RATION * (clock_now() - since);
    pass_on(lock);
}

bool job_lock_has_waiters(JobLock *lock, TurnKind kind)
{
    uv_mutex_lock(&lock->mutex);
    bool any = lock->waiting[kind].first != NULL;
    uv_mutex_unlock(&lock->mutex);
    return any;
}

bool job_lock_is_held(JobLock *lock)
{
    uv_mutex_lock(&lock->mutex);
    bool held = lock->held;
    uv_mutex_unlock(&lock->mutex);
    return held;
}
