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
    uv_mutex_t lock;
    bool held;
    JobWaiter *waiting, **waiting_end;
} JobLock;

void job_lock_init(JobLock *gate, Threads *threads, bool held);
void job_lock_free(JobLock *gate);

/* Returns true if the caller now holds the gate. If not, it must return at once: its job will be
 * run again when its turn has come, and this call then succeeds. */
bool job_lock_enter(JobLock *gate, JobWaiter *turn);
void job_lock_leave(JobLock *gate);

/* For assertions. A job changes threads, so this cannot tell which job holds it. */
bool job_lock_is_held(JobLock *lock);
