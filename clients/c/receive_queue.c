/* Messages from the daemon, in order, from their arrival until animd_poll hands them out. */
#include <string.h>

#include "client.h"
#include "decode.h"
#include "scan.h"
#include "wire/frame.h"

Message *receive_queue_add(AnimdClient *client, int kind, Bytes data)
{
    Message *queued = memory_resize(NULL, sizeof *queued + data.size + 1);
    *queued = (Message){.kind = kind, .connection = client->connections, .size = data.size};
    bytes_take(&data, queued->data, data.size);
    queued->data[queued->size] = 0;
    *(client->first ? &client->last->next : &client->first) = queued;
    client->last = queued;
    client->queued_bytes += sizeof *queued + queued->size;
    return queued;
}

static Message *dequeue(AnimdClient *client)
{
    Message *queued = client->first;
    client->first = queued->next;
    client->queued_bytes -= sizeof *queued + queued->size;
    return queued;
}

void receive_queue_free(AnimdClient *client)
{
    while (client->first)
        free(dequeue(client));
    arena_free(&client->names);
    buffer_free(&client->id);
    buffer_free(&client->data);
    buffer_free(&client->name);
    buffer_free(&client->actor);
    buffer_free(&client->json);
    buffer_free(&client->problem);
}

/* A batch is identified by its first request. An error has no id if the daemon could not parse the
 * message, but replies come in order, so the last outstanding one is the awaited one. */
static uint32_t request_of(const AnimdClient *client, Bytes reply)
{
    if (reply.size && reply.data[0] == '[')
        scan_next_item(&(Bytes){reply.data, reply.size}, true, &reply);
    uint32_t request = (uint32_t)scan_integer(scan_member(reply, "id"));
    bool is_last_error = client->unanswered == 1 && scan_member(reply, "error").size;
    return !request && is_last_error ? client->awaited : request;
}

static void receive_reply(AnimdClient *client, Bytes reply)
{
    uint32_t request = request_of(client, reply);
    client->unanswered -= client->unanswered > 0;
    bool taken = request && (subscriptions_take_reply(client, request, reply) ||
                             characters_take_reply(client, request, reply));
    if (request && request == client->awaited) {
        client->awaited = 0;
        client->reply.size = 0;
        buffer_add(&client->reply, reply.data, reply.size);
    } else if (!taken && reply.size && reply.data[0] != '[') {
        receive_queue_add(client, ANIMD_REPLY, reply);
    }
}

static void set_subscription(const AnimdClient *client, Message *queued, uint32_t remote)
{
    queued->remote = remote;
    queued->subscription = subscription_number_of(client, remote);
}

static void receive_binary(AnimdClient *client, Bytes message)
{
    FrameHeader header;
    Error err;
    /* A later daemon may send other types. */
    if (message.size && message.data[0] != WIRE_FRAME)
        return;
    if (!frame_read_header(&(ByteReader){.rest = message}, &header, &err)) {
        receive_queue_add(client, ANIMD_FAILURE,
                          (Bytes){(uint8_t *)err.message, strlen(err.message)});
        return;
    }
    set_subscription(client, receive_queue_add(client, ANIMD_FRAME, message), header.subscription);
    client->pacing.subscription = header.subscription;
    client->pacing.sequence = header.sequence;
}

void receive_queue_dispatch(AnimdClient *client, Framing framing, Bytes message)
{
    if (framing == FRAMING_BINARY) {
        receive_binary(client, message);
        return;
    }
    Bytes method = scan_member(message, "method");
    if (!method.size) {
        receive_reply(client, message);
        return;
    }
    if (scan_is_text(method, "link.lag")) {
        pacing_take_report(client, scan_member(message, "params"));
        return;
    }
    int kind = scan_is_text(method, "event") ? ANIMD_EVENT : ANIMD_NOTIFICATION;
    Bytes remote = scan_member(scan_member(message, "params"), "subscription");
    set_subscription(client, receive_queue_add(client, kind, message),
                     (uint32_t)scan_integer(remote));
}

static const char *keep(Buffer *buffer, Bytes text)
{
    buffer->size = 0;
    buffer_add(buffer, text.data, text.size);
    return buffer_text(buffer);
}

static void open_frame(AnimdClient *client, const Message *queued, AnimdDecoder *decoder)
{
    AnimdMessage *message = &client->message;
    message->frame = queued->is_valid ? decoded_frame(decoder) : NULL;
    if (message->frame)
        return;
    message->kind = ANIMD_FAILURE;
    message->error = animd_decoder_error(decoder);
    /* A new connection brings a key frame. */
    if (client->transport->state == TRANSPORT_OPEN && queued->connection == client->connections) {
        client_fail(client, "closed the connection after a bad frame: %s", message->error);
        client_disconnect(client);
    }
}

static void open_reply(AnimdClient *client, Bytes reply)
{
    AnimdMessage *message = &client->message;
    Bytes result = scan_member(reply, "result");
    message->request = (uint32_t)scan_integer(scan_member(reply, "id"));
    if (result.size) {
        message->json = keep(&client->json, result);
        return;
    }
    Bytes error = scan_member(reply, "error");
    const char *problem = scan_text(scan_member(error, "message"), &client->problem);
    message->kind = ANIMD_FAILURE;
    message->error = problem ? problem : "the daemon's reply is malformed";
    message->error_code = (int32_t)scan_integer(scan_member(error, "code"));
}

static const char *const *read_names(AnimdClient *client, Bytes array)
{
    /* Each takes three bytes at least. */
    const char **names = ARENA_NEW(&client->names, const char *, array.size / 3 + 1),
               **next = names;
    Bytes item;
    for (bool first = true; scan_next_item(&array, first, &item); first = false) {
        const char *name = item.size >= 3 ? scan_text(item, &client->actor) : NULL;
        if (name)
            *next++ = arena_text(&client->names, name);
    }
    return names;
}

static void open_change(AnimdClient *client, Bytes params)
{
    arena_rewind(&client->names, (ArenaMark){0});
    client->message.tick = scan_integer(scan_member(params, "tick"));
    client->message.entered = read_names(client, scan_member(params, "entered"));
    client->message.left = read_names(client, scan_member(params, "left"));
}

static void open_notification(AnimdClient *client, Bytes text)
{
    AnimdMessage *message = &client->message;
    Bytes params = scan_member(text, "params");
    bool is_event = message->kind == ANIMD_EVENT;
    const char *name = scan_text(
        is_event ? scan_member(params, "name") : scan_member(text, "method"), &client->name);
    message->name = name ? name : "";
    message->json = keep(&client->json, params.size ? params : params_text(NULL));
    if (!is_event && strcmp(message->name, "subscription.changed") == 0)
        open_change(client, params);
    if (!is_event)
        return;
    message->id = scan_text(scan_member(params, "id"), &client->id);
    message->tick = scan_integer(scan_member(params, "tick"));
    message->actor = scan_text(scan_member(params, "actor"), &client->actor);
    message->data = keep(&client->data, scan_member(params, "data"));
}

/* Returns false if it is for a subscription that has ended. */
static bool open_message(AnimdClient *client, const Message *queued)
{
    const Subscription *subscription = subscription_find(client, queued->subscription);
    if (!subscription && (queued->remote || queued->kind == ANIMD_FRAME))
        return false;
    Bytes data = {queued->data, queued->size};
    client->message = (AnimdMessage){.kind = queued->kind, .subscription = queued->subscription};
    if (queued->kind == ANIMD_FRAME)
        open_frame(client, queued, subscription->decoder);
    else if (queued->kind == ANIMD_REPLY)
        open_reply(client, data);
    else if (queued->kind == ANIMD_EVENT || queued->kind == ANIMD_NOTIFICATION)
        open_notification(client, data);
    else if (queued->kind != ANIMD_CONNECTED)
        client->message.error = keep(&client->problem, data);
    return true;
}

/* A subscription's first frame comes before the reply that says whose it is, and a frame of recipes
 * before the compiled characters that it needs. */
static bool is_ready(AnimdClient *client, Message *queued)
{
    if (!queued || (queued->remote && !queued->subscription && subscriptions_are_pending(client)))
        return false;
    const Subscription *subscription =
        queued->kind == ANIMD_FRAME ? subscription_find(client, queued->subscription) : NULL;
    if (subscription && !queued->is_decoded)
        queued->is_valid = decode_for(subscription->decoder, (Bytes){queued->data, queued->size},
                                      queued->subscription) != NULL;
    queued->is_decoded = true;
    return !subscription || characters_supply(client, subscription);
}

void receive_queue_await_first(AnimdClient *client, uint32_t subscription, double deadline)
{
    Message *queued = client->first;
    while (queued && (queued->kind != ANIMD_FRAME || queued->subscription != subscription))
        queued = queued->next;
    while (queued && !is_ready(client, queued) && animd_now() < deadline)
        client_wait_once(client, deadline);
}

const AnimdMessage *animd_poll(AnimdClient *client, double timeout)
{
    double deadline = deadline_after(timeout);
    for (bool last_look = false;;) {
        while (is_ready(client, client->first)) {
            Message *queued = dequeue(client);
            bool opened = open_message(client, queued);
            free(queued);
            if (opened)
                return &client->message;
        }
        const Transport *transport = client->transport;
        if (last_look || (transport->state == TRANSPORT_CLOSED && !transport->connect))
            return NULL;
        size_t before = transport->incoming.size;
        client_wait_once(client, deadline);
        /* A large message takes several reads, which are not worth a call each. */
        last_look = animd_now() >= deadline && transport->incoming.size <= before;
    }
}
