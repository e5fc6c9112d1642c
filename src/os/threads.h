/* The thread pool. It runs jobs, now or at a deadline, and lends idle threads to parallel_for. */
#pragma once
#include <stdint.h>

#include "base/workers.h"
#include "os/job_queue.h"

typedef struct Threads Threads;

/* Nanoseconds on a clock that never goes back. */
uint64_t clock_now(void);

/* With no threads, only parallel_for works. Returns NULL if the system refuses one. */
Threads *threads_new(int count, Error *err);

/* From now on, a job that runs for long does not keep others waiting: a spare thread takes its
 * thread's place. So more jobs than `count` may run at once. */
bool threads_allow_spares(Threads *threads, Error *err);

/* Runs every job that is left, deadline or not, and those that they post. Then ends the threads. */
void threads_finish(Threads *threads);
void threads_free(Threads *threads);

void threads_post(Threads *threads, Job *job);

/* Returns false instead if the pool has finished. */
bool threads_try_post(Threads *threads, Job *job);

/* Once it is due, a job without a cost goes before the others. */
void threads_post_at(Threads *threads, Job *job, uint64_t deadline);

/* Before the others that are ready, for a job that others wait for. */
void threads_post_first(Threads *threads, Job *job);

/* If the job is waiting for its deadline, runs it now. */
void threads_run_now(Threads *threads, Job *job);

Workers threads_workers(Threads *threads);
