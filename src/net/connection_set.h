/* What all connections share. */
#pragma once
#include "net/admission.h"
#include "scheduler/registry.h"
#include "wire/address.h"

enum { MAX_KEPT_BUFFER = 256 << 10 };

typedef struct Connection Connection;

typedef struct {
    Registry *registry;
    Threads *threads;
    Access *access;
    const Limits *limits;
    Limits player_limits;
    struct Extension *extension; /* may be NULL */
    Traffic traffic;
    uv_async_t wake;
    Admission admission;
    uv_thread_t loop_thread;
    uv_timer_t auth_timer;
    LIST(Connection *) unauthenticated; /* references to those that had no role at the last check */
    uv_mutex_t lock;                    /* guards `pending` */
    LIST(Connection *) pending, dispatching; /* whose `on_ready` is due */
    bool closing;                            /* no more messages are accepted */
} ConnectionSet;

/* For assertions. */
static inline bool is_loop_thread(const ConnectionSet *connections)
{
    uv_thread_t self = uv_thread_self();
    return uv_thread_equal(&self, &connections->loop_thread);
}
