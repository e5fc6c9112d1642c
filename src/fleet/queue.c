#include "fleet/queue.h"

#include <string.h>

enum { MESSAGE_OVERHEAD = 256, MAX_SUBSCRIBED = 64 << 20 };

void queue_init(NatsQueue *queue)
{
    *queue = (NatsQueue){0};
    uv_mutex_init(&queue->lock);
    uv_cond_init(&queue->filled);
}

void queue_close(NatsQueue *queue)
{
    while (queue->subscriptions)
        uv_sleep(1);
    uv_mutex_lock(&queue->lock);
    for (int i = queue->first; i < queue->messages.count; i++)
        natsMsg_Destroy(queue->messages.items[i]);
    queue->messages.count = queue->first = 0;
    queue->is_closed = true;
    uv_mutex_unlock(&queue->lock);
}

void queue_free(NatsQueue *queue)
{
    queue_close(queue);
    free(queue->messages.items);
    uv_cond_destroy(&queue->filled);
    uv_mutex_destroy(&queue->lock);
}

bool queue_add(NatsQueue *queue, natsMsg *message, size_t max_bytes)
{
    uv_mutex_lock(&queue->lock);
    bool has_room = !queue->is_closed && queue->bytes <= max_bytes;
    if (has_room) {
        LIST_PUSH(queue->messages, message);
        queue->bytes += message_body(message).size + MESSAGE_OVERHEAD;
        uv_cond_signal(&queue->filled);
    }
    uv_mutex_unlock(&queue->lock);
    return has_room;
}

static natsMsg *take_first(NatsQueue *queue)
{
    natsMsg **items = queue->messages.items, *message = items[queue->first++];
    queue->bytes -= message_body(message).size + MESSAGE_OVERHEAD;
    if (2 * queue->first >= queue->messages.count) {
        queue->messages.count -= queue->first;
        memmove((void *)items, (void *)(items + queue->first),
                sizeof(natsMsg *) * (size_t)queue->messages.count);
        queue->first = 0;
    }
    return message;
}

natsMsg *queue_take(NatsQueue *queue, uint64_t nanoseconds)
{
    uv_mutex_lock(&queue->lock);
    if (!queue->messages.count && nanoseconds && !queue->is_woken)
        uv_cond_timedwait(&queue->filled, &queue->lock, nanoseconds);
    queue->is_woken &= !nanoseconds;
    natsMsg *message = queue->messages.count ? take_first(queue) : NULL;
    uv_mutex_unlock(&queue->lock);
    return message;
}

void queue_wake(NatsQueue *queue)
{
    uv_mutex_lock(&queue->lock);
    queue->is_woken = true;
    uv_cond_signal(&queue->filled);
    uv_mutex_unlock(&queue->lock);
}

static void deliver(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *queue)
{
    (void)connection, (void)subscription;
    if (!queue_add(queue, message, MAX_SUBSCRIBED))
        natsMsg_Destroy(message);
}

static void end_delivery(void *queue)
{
    ((NatsQueue *)queue)->subscriptions--;
}

natsSubscription *queue_subscribe(NatsQueue *queue, NatsLink *link, const char *subject)
{
    natsSubscription *subscription = NULL;
    if (natsConnection_Subscribe(&subscription, link->connection, subject, deliver, queue) !=
        NATS_OK)
        return NULL;
    queue->subscriptions++;
    if (natsSubscription_SetOnCompleteCB(subscription, end_delivery, queue) != NATS_OK)
        end_delivery(queue);
    return subscription;
}

void subscription_drain(natsSubscription **subscription, const NatsLink *link)
{
    if (*subscription && link && link_is_up(link) &&
        natsSubscription_DrainTimeout(*subscription, NATS_TIMEOUT_MILLISECONDS) == NATS_OK)
        natsSubscription_WaitForDrainCompletion(*subscription, NATS_TIMEOUT_MILLISECONDS);
    natsSubscription_Destroy(*subscription);
    *subscription = NULL;
}
