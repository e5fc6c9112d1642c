/* Jobs, and the order in which a pool runs those that are ready.
 *
 * That is self-clocked fair queueing (Golestani, 1994): a job passes those that cost more, so busy
 * jobs get equal time however long their turns are. Jobs of equal cost keep their order. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/due_queue.h"

/* Embed it in what it works on. The pool does not touch a job once it has called `run`. */
typedef struct Job Job;
struct Job {
    void (*run)(Job *job);
    uint64_t cost; /* nanoseconds that its next turn is likely to take; its owner may set this */
    /* The rest is the pool's. */
    Job *next, *other;
    uint64_t deadline, serial;
    DueEntry due; /* while `is_timed`; its tick is the time that it waits for */
    bool is_timed;
};

#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

/* All zeroes is empty. */
typedef struct {
    Job *first; /* the root of a skew heap */
    uint64_t virtual_time, last_serial;
} JobQueue;

/* With a `cost` of 0 it goes before all that have one. */
void job_queue_add(JobQueue *queue, Job *job, uint64_t cost);

/* NULL if it is empty. */
Job *job_queue_take(JobQueue *queue);
