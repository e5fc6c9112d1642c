/* NATS messages on their way from one thread to another. */
#pragma once
#include <uv.h>

#include "fleet/link.h"

typedef struct {
    uv_mutex_t lock;
    uv_cond_t filled;
    LIST(natsMsg *) messages;
    int first;
    size_t bytes;
} NatsQueue;

void queue_init(NatsQueue *queue);
void queue_free(NatsQueue *queue);

/* Takes the message over. If more than `most` bytes wait already, it returns false and does not. */
bool queue_add(NatsQueue *queue, natsMsg *message, size_t most);

/* NULL if none has come in that time. */
natsMsg *queue_take(NatsQueue *queue, uint64_t nanoseconds);

/* Has a subscription fill the queue, which must outlive the link. `group` may be NULL. Returns NULL
 * on failure. */
natsSubscription *queue_subscribe(NatsQueue *queue, NatsLink *link, const char *subject,
                                  const char *group);

/* Ends a subscription, if there is one, once all that NATS gave it has been delivered. */
void subscription_drain(natsSubscription **subscription, const NatsLink *link);
