/* A thread-safe queue of NATS messages, bounded in bytes. */
#pragma once
#include <uv.h>

#include "fleet/link.h"

typedef struct {
    uv_mutex_t lock;
    uv_cond_t filled;
    LIST(natsMsg *) messages;
    int first;
    size_t bytes;
    bool is_closed, is_woken;
    atomic_int subscriptions; /* that libnats may still deliver from */
} NatsQueue;

void queue_init(NatsQueue *queue);
void queue_free(NatsQueue *queue);

/* Waits for libnats to finish with its subscriptions, which must have been ended. Then drops its
 * messages, and refuses any more. A queue that outlives the links needs this before links_close,
 * after which libnats cannot free a message, even one of its own. */
void queue_close(NatsQueue *queue);

/* Takes ownership of the message. If more than `max_bytes` bytes are queued, returns false and does
 * not. */
bool queue_add(NatsQueue *queue, natsMsg *message, size_t max_bytes);

/* NULL if none has come in that time. */
natsMsg *queue_take(NatsQueue *queue, uint64_t nanoseconds);

/* Ends the wait of queue_take, or else its next one. */
void queue_wake(NatsQueue *queue);

/* Subscribes, and fills the queue, which must outlive the link. Returns NULL on failure. */
natsSubscription *queue_subscribe(NatsQueue *queue, NatsLink *link, const char *subject);

/* Ends a subscription, if there is one. Unless `link` is NULL, first waits until the messages that
 * NATS has sent it are delivered. */
void subscription_drain(natsSubscription **subscription, const NatsLink *link);
