/* A lock for jobs. Those that find it held queue in order of arrival without keeping a thread. */
#pragma once
#include <uv.h>

#include "server/threads.h"

/* A job's place in the queue. */
typedef struct Turn Turn;
struct Turn {
    Job job;
    Turn *next;
    bool granted;
};

typedef struct {
    Threads *threads;
    uv_mutex_t lock;
    bool held;
    Turn *waiting, **waiting_end;
} Gate;

void gate_init(Gate *gate, Threads *threads, bool held);
void gate_free(Gate *gate);

/* Returns true if the caller now holds the gate. If not, it must return at once: its job will be
 * run again when its turn has come, and this call then succeeds. */
bool gate_enter(Gate *gate, Turn *turn);
void gate_leave(Gate *gate);
