/* The thread pool. It runs jobs, now or at a deadline, and lends idle threads to parallel_for. */
#pragma once
#include <stdint.h>

#include "base/workers.h"

typedef struct Threads Threads;

/* Embed it in what it works on. The pool does not touch a job once it has called `run`. */
typedef struct Job Job;
struct Job {
    void (*run)(Job *job);
    Job *next;
    uint64_t deadline;
};

#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

/* Nanoseconds on a clock that never goes back. */
uint64_t clock_now(void);

/* With no threads, only parallel_for works. Returns NULL if the system refuses one. */
Threads *threads_new(int count, Error *err);

/* Runs every job that is left, deadline or not, and those that they post. Then ends the threads. */
void threads_finish(Threads *threads);
void threads_free(Threads *threads);

void threads_post(Threads *threads, Job *job);
void threads_post_at(Threads *threads, Job *job, uint64_t deadline);

/* If the job is waiting for its deadline, runs it now. */
void threads_run_now(Threads *threads, Job *job);

Workers threads_workers(Threads *threads);
