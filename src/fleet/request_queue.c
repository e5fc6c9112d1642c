/* Queues the requests that arrive on a world's subjects, and runs them on the pool. */
#include <string.h>

#include "fleet/envelope.h"
#include "fleet/node.h"
#include "wire/fields.h"

enum { LAPSE_POLL_MILLISECONDS = 20 };

static void reply(OwnedWorld *owned, const natsMsg *request, Bytes head, Bytes body)
{
    if (message_inbox(request))
        outgoing_post(
            outgoing_new(owned, (MessageHeaders){.subject = message_inbox(request)}, head, body));
}

static void deliver(Outbox *outbox, const OutboxMessage *message)
{
    outgoing_post(outgoing_new(owned_of(outbox->owner),
                               (MessageHeaders){.subject = (const char *)message->address.data},
                               message->head, message->body));
}

static void send_held_reply(Peer *peer, const Hold *hold, MessageKind kind, Bytes head, Bytes body)
{
    RequestQueue *request_queue = CONTAINER_OF(peer, RequestQueue, nats_peer.peer);
    const char *inbox = message_inbox(request_queue->current);
    request_queue->replied = true;
    if (inbox)
        outbox_send(
            &request_queue->outbox, hold,
            &(OutboxMessage){kind, head, body, {(const uint8_t *)inbox, strlen(inbox) + 1}});
}

static void send_reply(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    send_held_reply(peer, NULL, kind, head, body);
}

/* A notification that has a reply subject gets an empty reply, once it is in the log. */
static void send_receipt(RequestQueue *request_queue)
{
    const OwnedWorld *owned = request_queue->nats_peer.owned;
    WorldLog *log = owned->log.world_log;
    LogMark mark = owned->destroyed ? world_log_next(log) : (LogMark){log, world_log_end(log)};
    send_held_reply(&request_queue->nats_peer.peer, &(Hold){HOLD_EVENT, 1, .marks = &mark},
                    MESSAGE_TEXT, (Bytes){0}, (Bytes){0});
}

static void refuse(OwnedWorld *owned, const natsMsg *request, const cJSON *parsed, int code,
                   const Error *why)
{
    Buffer out = {0};
    envelope_write_error(&out, parsed, code, why->message);
    reply(owned, request, buffer_bytes(&out), (Bytes){0});
    buffer_free(&out);
}

static bool is_lone_save(const RpcMessage *message)
{
    Error err;
    return !message->is_batch && message->peer->role == ACCESS_CONTROL &&
           strcmp(envelope_method(message->request), "world.save") == 0 &&
           method_check_args(method_find("world.save", &err),
                             json_member(message->request, "params"), &err);
}

/* Saving waits for NATS, which the pool must not do. */
static void forward_to_coordinator(RequestQueue *request_queue)
{
    enum { MAX_WAITING = 64 << 20 };
    const natsMsg *request = request_queue->current;
    natsMsg *copy =
        message_new(&(MessageHeaders){natsMsg_GetSubject(request), .reply = message_inbox(request)},
                    message_body(request));
    if (!queue_add(&request_queue->nats_peer.owned->node->control, copy, MAX_WAITING))
        natsMsg_Destroy(copy);
    request_queue->replied = true;
    request_queue->requests.message.request = NULL;
}

/* Permissions are given by subject, so a request must not reach past its own world. */
static void begin(RequestQueue *request_queue)
{
    OwnedWorld *owned = request_queue->nats_peer.owned;
    const char *world = owned->runner->session->name;
    RpcMessage *message = &request_queue->requests.message;
    Bytes body = message_body(request_queue->current);
    request_queue->replied = false;
    rpc_message_begin(message, &request_queue->nats_peer.peer,
                      body.size && body.data[0] == WIRE_BULK ? MESSAGE_BINARY : MESSAGE_TEXT, body);
    message->spans_worlds = false;
    Error err;
    if (message->binary.data && strcmp(message->bulk.world, world) != 0) {
        error_format(&err, "this subject is that of world '%s', and no other", world);
        rpc_message_refuse(message, RPC_NOT_ALLOWED, &err);
    } else if (message->request && !envelope_confine(message->root, world, &err)) {
        refuse(owned, request_queue->current, message->root, RPC_NOT_ALLOWED, &err);
        request_queue->replied = true;
        message->request = NULL;
    } else if (is_lone_save(message)) {
        forward_to_coordinator(request_queue);
    }
}

/* Returns whether more are waiting. */
static bool finish(RequestQueue *request_queue)
{
    if (request_queue->runs && !request_queue->replied)
        send_receipt(request_queue);
    natsMsg_Destroy(request_queue->current);
    request_queue->current = NULL;
    return atomic_fetch_sub(&request_queue->unanswered, 1) > 1;
}

/* Without a lease it neither runs a request nor refuses it, since the refusal could overtake the
 * reply of the world's next daemon. */
static void work(Job *job)
{
    RequestQueue *request_queue = CONTAINER_OF(job, RequestQueue, requests.waiter.job);
    OwnedWorld *owned = request_queue->nats_peer.owned;
    Threads *threads = request_queue->requests.threads;
    uint64_t slice_end = clock_now() + SLICE_NANOSECONDS;
    do {
        if (!request_queue->current && !owned_may_publish(owned) && !owned->evicted) {
            threads_post_at(threads, job, clock_now() + LAPSE_POLL_MILLISECONDS * MILLISECOND);
            return;
        }
        if (!request_queue->current) {
            request_queue->current = queue_take(&request_queue->queue, 0);
            request_queue->runs = !owned->evicted;
            if (request_queue->runs)
                begin(request_queue);
        }
        if (request_queue->runs && !requests_continue(&request_queue->requests, slice_end))
            return;
        if (!finish(request_queue)) {
            owned_release(owned);
            return;
        }
    } while (clock_now() < slice_end);
    threads_post(threads, job);
}

static void reject(RequestQueue *request_queue, natsMsg *message, Error *why)
{
    cJSON *parsed = json_parse(message_body(message), &(Error){0});
    error_prepend(why, "not run: ");
    refuse(request_queue->nats_peer.owned, message, parsed, RPC_WRONG_STATE, why);
    cJSON_Delete(parsed);
    natsMsg_Destroy(message);
}

static bool enqueue(RequestQueue *request_queue, natsMsg *message, Error *err)
{
    const Peer *peer = &request_queue->nats_peer.peer;
    size_t size = message_body(message).size;
    traffic_count(peer->traffic, TRAFFIC_MESSAGES_RECEIVED, 1);
    traffic_count(peer->traffic, TRAFFIC_BYTES_RECEIVED, size);
    if (!limit_allows(peer->limits, LIMIT_MESSAGE, (int64_t)size, err) ||
        !limit_allows(
            peer->limits, LIMIT_OUTPUT,
            (int64_t)(request_queue->nats_peer.owned->queued + outbox_size(&request_queue->outbox)),
            err))
        return false;
    if (queue_add(&request_queue->queue, message, (size_t)peer->limits->of[LIMIT_INPUT]))
        return true;
    limit_fail(peer->limits, LIMIT_INPUT, err);
    return false;
}

/* Answers a request that is for another term, or has come before. A watcher's changes nothing, so
 * it may run again. */
static bool is_to_run(RequestQueue *request_queue, const natsMsg *message)
{
    OwnedWorld *owned = request_queue->nats_peer.owned;
    RequestTag tag;
    if (request_queue->nats_peer.peer.role != ACCESS_CONTROL ||
        !request_tag_parse(message_inbox(message), &tag))
        return true;
    Buffer cached = {0};
    RequestState state = tag.term == owned->term ? reply_cache_admit(&owned->replies, &tag, &cached)
                                                 : REQUEST_ANSWERED;
    if (state == REQUEST_ANSWERED)
        reply(owned, message, buffer_bytes(&cached), (Bytes){0});
    buffer_free(&cached);
    return state == REQUEST_NEW;
}

static void receive(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *context)
{
    (void)connection, (void)subscription;
    RequestQueue *request_queue = context;
    Error err;
    if (!is_to_run(request_queue, message)) {
        natsMsg_Destroy(message);
    } else if (!enqueue(request_queue, message, &err)) {
        reject(request_queue, message, &err);
    } else if (atomic_fetch_add(&request_queue->unanswered, 1) == 0) {
        owned_retain(request_queue->nats_peer.owned);
        threads_post(request_queue->requests.threads, &request_queue->requests.waiter.job);
    }
}

static void end_receiving(void *context)
{
    OwnedWorld *owned = context;
    FleetNode *node = owned->node;
    owned_release(owned);
    node->receivers--;
}

void request_queue_init(RequestQueue *request_queue, OwnedWorld *owned, AccessRole role)
{
    ConnectionSet *connections = owned->node->connections;
    nats_peer_init(&request_queue->nats_peer, owned, role);
    request_queue->nats_peer.peer.send = send_reply;
    request_queue->nats_peer.peer.send_held = send_held_reply;
    request_queue->nats_peer.peer.broadcast = broadcast_subscribe;
    request_queue->requests = (RequestRunner){
        .waiter.job.run = work, .registry = connections->registry, .threads = connections->threads};
    queue_init(&request_queue->queue);
    outbox_init(&request_queue->outbox, &request_queue->nats_peer.peer, deliver);
}

void request_queue_open(RequestQueue *request_queue)
{
    OwnedWorld *owned = request_queue->nats_peer.owned;
    NatsLink *link = &owned->node->traffic;
    NatsSubject subject = subject_format(
        "%s.%s.%s", link->fleet, role_name(request_queue->nats_peer.peer.role), owned->key.text);
    if (natsConnection_Subscribe(&request_queue->subscription, link->connection, subject.text,
                                 receive, request_queue) != NATS_OK)
        return;
    owned->node->receivers++;
    if (natsSubscription_SetOnCompleteCB(request_queue->subscription, end_receiving,
                                         owned_retain(owned)) != NATS_OK)
        end_receiving(owned);
}
