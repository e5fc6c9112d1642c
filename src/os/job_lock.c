#include "os/job_lock.h"

#include <assert.h>

void job_lock_init(JobLock *lock, Threads *threads, bool held)
{
    *lock = (JobLock){threads, .held = held, .waiting_end = &lock->waiting};
    uv_mutex_init(&lock->mutex);
}

void job_lock_free(JobLock *lock)
{
    uv_mutex_destroy(&lock->mutex);
}

bool job_lock_enter(JobLock *lock, JobWaiter *waiter)
{
    uv_mutex_lock(&lock->mutex);
    bool entered = waiter->granted || !lock->held;
    waiter->granted = false;
    lock->held = true;
    if (!entered) {
        waiter->next = NULL;
        *lock->waiting_end = waiter;
        lock->waiting_end = &waiter->next;
    }
    uv_mutex_unlock(&lock->mutex);
    return entered;
}

bool job_lock_try_enter(JobLock *lock)
{
    uv_mutex_lock(&lock->mutex);
    bool entered = !lock->held;
    lock->held = true;
    uv_mutex_unlock(&lock->mutex);
    return entered;
}

void job_lock_leave(JobLock *lock)
{
    uv_mutex_lock(&lock->mutex);
    assert(lock->held);
    JobWaiter *waiter = lock->waiting;
    lock->held = waiter != NULL;
    if (waiter) {
        lock->waiting = waiter->next;
        if (!lock->waiting)
            lock->waiting_end = &lock->waiting;
        waiter->granted = true;
    }
    uv_mutex_unlock(&lock->mutex);
    if (waiter)
        threads_post(lock->threads, &waiter->job);
}

bool job_lock_is_held(JobLock *lock)
{
    uv_mutex_lock(&lock->mutex);
    bool held = lock->held;
    uv_mutex_unlock(&lock->mutex);
    return held;
}
