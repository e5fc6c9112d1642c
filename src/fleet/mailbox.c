/* Requests that come on a world's subjects. */
#include <string.h>

#include "fleet/envelope.h"
#include "fleet/member.h"
#include "wire/fields.h"

enum { SLICE_MILLISECONDS = 2, LAPSE_POLL_MILLISECONDS = 20 };

static void reply(Tenant *tenant, const natsMsg *request, Bytes head, Bytes body)
{
    if (message_inbox(request))
        letter_post(letter_new(tenant, (Postmark){.subject = message_inbox(request)}, head, body));
}

static void send_reply(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    (void)kind;
    Mailbox *mailbox = CONTAINER_OF(peer, Mailbox, outlet.peer);
    Tenant *tenant = tenant_of(peer);
    const char *inbox = message_inbox(mailbox->current);
    mailbox->replied = true;
    if (!inbox)
        return;
    Letter *letter = letter_new(tenant, (Postmark){.subject = inbox}, head, body);
    uv_mutex_lock(&tenant->lock);
    bool kept = tenant->destroyed && !tenant->has_ended && !tenant->last_word &&
                peer->role == ACCESS_CONTROL;
    if (kept)
        tenant->last_word = letter;
    uv_mutex_unlock(&tenant->lock);
    if (!kept)
        letter_post(letter);
}

static void refuse(Tenant *tenant, const natsMsg *request, const cJSON *parsed, int code,
                   const Error *why)
{
    Buffer out = {0};
    envelope_write_error(&out, parsed, code, why->message);
    reply(tenant, request, buffer_bytes(&out), (Bytes){0});
    buffer_free(&out);
}

static bool is_lone_save(const RpcMessage *exchange)
{
    Error err;
    return !exchange->is_batch && exchange->peer->role == ACCESS_CONTROL &&
           strcmp(envelope_method(exchange->request), "world.save") == 0 &&
           method_check_args(method_find("world.save", &err),
                             json_member(exchange->request, "params"), &err);
}

/* Saving waits for NATS, so it is the keeper's job. */
static void refer_to_desk(Mailbox *mailbox)
{
    enum { MAX_WAITING = 64 << 20 };
    const natsMsg *request = mailbox->current;
    natsMsg *copy =
        message_new(&(Postmark){natsMsg_GetSubject(request), .reply = message_inbox(request)},
                    message_body(request));
    if (!queue_add(&mailbox->outlet.tenant->member->desk, copy, MAX_WAITING))
        natsMsg_Destroy(copy);
    mailbox->replied = true;
    mailbox->requests.exchange.request = NULL;
}

/* Permissions are given by subject, so a request must not reach past its own world. */
static void begin(Mailbox *mailbox)
{
    Tenant *tenant = mailbox->outlet.tenant;
    const char *world = tenant->runner->session->name;
    RpcMessage *exchange = &mailbox->requests.exchange;
    Bytes body = message_body(mailbox->current);
    mailbox->replied = false;
    rpc_message_begin(exchange, &mailbox->outlet.peer,
                      body.size && body.data[0] == WIRE_BULK ? MESSAGE_BINARY : MESSAGE_TEXT, body);
    exchange->spans_worlds = false;
    Error err;
    if (exchange->binary.data && strcmp(exchange->bulk.world, world) != 0) {
        error_format(&err, "this subject is that of world '%s', and no other", world);
        rpc_message_refuse(exchange, RPC_NOT_ALLOWED, &err);
    } else if (exchange->request && !envelope_confine(exchange->root, world, &err)) {
        refuse(tenant, mailbox->current, exchange->root, RPC_NOT_ALLOWED, &err);
        mailbox->replied = true;
        exchange->request = NULL;
    } else if (is_lone_save(exchange)) {
        refer_to_desk(mailbox);
    }
}

/* Returns whether more are waiting. A notification that has a reply subject gets an empty receipt.
 */
static bool finish(Mailbox *mailbox)
{
    if (!mailbox->replied)
        reply(mailbox->outlet.tenant, mailbox->current, (Bytes){0}, (Bytes){0});
    natsMsg_Destroy(mailbox->current);
    mailbox->current = NULL;
    return atomic_fetch_sub(&mailbox->unanswered, 1) > 1;
}

/* Without a lease it neither runs a request nor refuses it, since the refusal could overtake the
 * reply of the world's next daemon. */
static void work(Job *job)
{
    Mailbox *mailbox = CONTAINER_OF(job, Mailbox, requests.turn.job);
    Tenant *tenant = mailbox->outlet.tenant;
    Threads *threads = mailbox->requests.threads;
    uint64_t slice_end = clock_now() + SLICE_MILLISECONDS * MILLISECOND;
    do {
        if (!mailbox->current && !tenant_may_speak(tenant) && !tenant->evicted) {
            threads_post_at(threads, job, clock_now() + LAPSE_POLL_MILLISECONDS * MILLISECOND);
            return;
        }
        if (!mailbox->current) {
            mailbox->current = queue_take(&mailbox->queue, 0);
            mailbox->runs = !tenant->evicted;
            if (mailbox->runs)
                begin(mailbox);
        }
        if (mailbox->runs && !requests_continue(&mailbox->requests, slice_end))
            return;
        if (!finish(mailbox)) {
            tenant_release(tenant);
            return;
        }
    } while (clock_now() < slice_end);
    threads_post(threads, job);
}

static void turn_away(Mailbox *mailbox, natsMsg *message, Error *why)
{
    cJSON *parsed = json_parse(message_body(message), &(Error){0});
    error_prepend(why, "not run: ");
    refuse(mailbox->outlet.tenant, message, parsed, RPC_WRONG_STATE, why);
    cJSON_Delete(parsed);
    natsMsg_Destroy(message);
}

static bool enqueue(Mailbox *mailbox, natsMsg *message, Error *err)
{
    const Peer *peer = &mailbox->outlet.peer;
    size_t size = message_body(message).size;
    traffic_count(peer->traffic, TRAFFIC_MESSAGES_RECEIVED, 1);
    traffic_count(peer->traffic, TRAFFIC_BYTES_RECEIVED, size);
    if (!limit_allows(peer->limits, LIMIT_MESSAGE, (int64_t)size, err) ||
        !limit_allows(peer->limits, LIMIT_OUTPUT, (int64_t)mailbox->outlet.tenant->queued, err))
        return false;
    if (queue_add(&mailbox->queue, message, (size_t)peer->limits->of[LIMIT_INPUT]))
        return true;
    limit_fail(peer->limits, LIMIT_INPUT, err);
    return false;
}

static void receive(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *context)
{
    (void)connection, (void)subscription;
    Mailbox *mailbox = context;
    Error err;
    if (!enqueue(mailbox, message, &err)) {
        turn_away(mailbox, message, &err);
    } else if (atomic_fetch_add(&mailbox->unanswered, 1) == 0) {
        tenant_retain(mailbox->outlet.tenant);
        threads_post(mailbox->requests.threads, &mailbox->requests.turn.job);
    }
}

static void end_receiving(void *context)
{
    Tenant *tenant = context;
    Member *member = tenant->member;
    tenant_release(tenant);
    member->receivers--;
}

void mailbox_init(Mailbox *mailbox, Tenant *tenant, AccessRole role)
{
    ConnectionSet *board = tenant->member->board;
    outlet_init(&mailbox->outlet, tenant, role);
    mailbox->outlet.peer.send = send_reply;
    mailbox->outlet.peer.broadcast = broadcast_subscribe;
    mailbox->requests = (RequestRunner){
        .turn.job.run = work, .registry = board->registry, .threads = board->threads};
    queue_init(&mailbox->queue);
}

void mailbox_open(Mailbox *mailbox)
{
    Tenant *tenant = mailbox->outlet.tenant;
    NatsLink *link = &tenant->member->traffic;
    Subject subject = subject_format("%s.%s.%s", link->fleet, role_name(mailbox->outlet.peer.role),
                                     tenant->token.text);
    if (natsConnection_Subscribe(&mailbox->subscription, link->connection, subject.text, receive,
                                 mailbox) != NATS_OK)
        return;
    tenant->member->receivers++;
    if (natsSubscription_SetOnCompleteCB(mailbox->subscription, end_receiving,
                                         tenant_retain(tenant)) != NATS_OK)
        end_receiving(tenant);
}
