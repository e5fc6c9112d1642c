/* Counts of what passes between a daemon and all its clients. Any thread may add to them. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

typedef enum {
    TRAFFIC_BYTES_RECEIVED,
    TRAFFIC_BYTES_SENT,
    TRAFFIC_MESSAGES_RECEIVED,
    TRAFFIC_FRAMES_SENT,
    TRAFFIC_FRAMES_DROPPED,
    TRAFFIC_EVENTS_LOST,
    TRAFFIC_CLIENTS_REFUSED,
    TRAFFIC_CLIENTS_DROPPED,
    TRAFFIC_COUNT
} TrafficKind;

typedef struct {
    _Atomic uint64_t of[TRAFFIC_COUNT];
} Traffic;

/* `traffic` may be NULL. */
static inline void traffic_count(Traffic *traffic, TrafficKind kind, uint64_t amount)
{
    if (traffic)
        atomic_fetch_add_explicit(&traffic->of[kind], amount, memory_order_relaxed);
}
