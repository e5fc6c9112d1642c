#include "os/job_lock.h"

void job_lock_init(JobLock *gate, Threads *threads, bool held)
{
    *gate = (JobLock){threads, .held = held, .waiting_end = &gate->waiting};
    uv_mutex_init(&gate->lock);
}

void job_lock_free(JobLock *gate)
{
    uv_mutex_destroy(&gate->lock);
}

bool job_lock_enter(JobLock *gate, JobWaiter *turn)
{
    uv_mutex_lock(&gate->lock);
    bool entered = turn->granted || !gate->held;
    turn->granted = false;
    gate->held = true;
    if (!entered) {
        turn->next = NULL;
        *gate->waiting_end = turn;
        gate->waiting_end = &turn->next;
    }
    uv_mutex_unlock(&gate->lock);
    return entered;
}

void job_lock_leave(JobLock *gate)
{
    uv_mutex_lock(&gate->lock);
    JobWaiter *turn = gate->waiting;
    gate->held = turn != NULL;
    if (turn) {
        gate->waiting = turn->next;
        if (!gate->waiting)
            gate->waiting_end = &gate->waiting;
        turn->granted = true;
    }
    uv_mutex_unlock(&gate->lock);
    if (turn)
        threads_post(gate->threads, &turn->job);
}

bool job_lock_is_held(JobLock *lock)
{
    uv_mutex_lock(&lock->lock);
    bool held = lock->held;
    uv_mutex_unlock(&lock->lock);
    return held;
}
