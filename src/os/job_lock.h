/* A lock for jobs. Those that find it held queue in order of arrival without keeping a thread. */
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

typedef struct {
    Threads *threads;
    uv_mutex_t mutex;
    bool held;
    JobWaiter *waiting, **waiting_end;
} JobLock;

void job_lock_init(JobLock *lock, Threads *threads, bool held);
void job_lock_free(JobLock *lock);

/* Returns true if the caller now holds the lock. If not, it must return at once: its job will be
 * run again when the lock is its own, and this call then succeeds. */
bool job_lock_enter(JobLock *lock, JobWaiter *waiter);

/* For a thread that is no job. Takes the lock only if it is free. */
bool job_lock_try_enter(JobLock *lock);
void job_lock_leave(JobLock *lock);

/* For assertions. A job changes threads, so this cannot tell which job holds it. */
bool job_lock_is_held(JobLock *lock);
