/* What threads.c and thread_monitor.c share. The functions need the pool's mutex, but for
 * worker_join. */
#pragma once
#include <uv.h>

#include "os/alarm.h"
#include "os/job_queue.h"

/* Nanoseconds after which a job's thread loses its place, if another job waits. */
enum { LONG_JOB = 3000000 };

typedef struct Threads Threads;
typedef struct ParallelLoop ParallelLoop;

/* The pool has `count` places. Only a thread that has one takes jobs. */
typedef struct Worker Worker;
struct Worker {
    Threads *threads;
    uv_thread_t handle;
    pid_t id;
    int place;           /* from 1; 0 for none */
    uint64_t busy_since; /* 0 between jobs */
    bool demoted, ended;
    Worker *next;
};

struct Threads {
    uv_mutex_t lock;
    /* Only one idle thread waits for the next deadline, so that it does not wake them all. */
    uv_cond_t work_arrived, deadline_changed, helper_left, place_vacated;
    bool has_timed_waiter, has_monitor, finishing, finished;
    int idle, running;
    int vacant;       /* places without a thread */
    int spare, alive; /* threads that wait for a place, and all threads */
    JobQueue ready;
    DueQueue timed;
    ParallelLoop *loops;
    Worker *workers;
    uv_thread_t monitor;
    Alarm alarm;
    uint64_t check_at; /* when that wakes the monitor */
    int count;
    Worker *places[];
};

/* Returns libuv's status. */
int worker_start(Threads *threads);
void worker_join(Worker *worker);

/* After anything that may leave a job waiting, and before a thread goes idle. */
void monitor_alert(Threads *threads);
void monitor_relax(Threads *threads);

/* When the first timed job is due, or UINT64_MAX. */
static inline uint64_t next_deadline(const Threads *threads)
{
    const DueEntry *first = due_queue_peek(&threads->timed, INT64_MAX);
    return first ? (uint64_t)first->tick : UINT64_MAX;
}
