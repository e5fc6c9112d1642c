/* Connecting and reconnecting. */
#include "client.h"

#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/json_write.h"
#include "socket.h"

/* Seconds between attempts to connect. The delay doubles from the first to the second. */
static const double MIN_RETRY_DELAY = 0.05, MAX_RETRY_DELAY = 2;

/* Bytes that may wait to be polled. */
enum { MAX_QUEUED_BYTES = 512 << 20 };
enum { MAX_MESSAGE_LENGTH = 256 << 20, CLOSING_TIMEOUT = 1, VIEW_TOKEN_LENGTH = 69 };

double animd_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double deadline_after(double timeout)
{
    return timeout < 0 ? INFINITY : animd_now() + timeout;
}

static int timeout_until(double deadline)
{
    double milliseconds = ceil((deadline - animd_now()) * 1e3);
    return (int)CLAMP(milliseconds, 0, 60000);
}

bool client_fail(AnimdClient *client, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(client->error.message, sizeof client->error.message, format, args);
    va_end(args);
    client->error_code = 0;
    return false;
}

static void schedule_retry(AnimdClient *client)
{
    client->retry_delay = CLAMP(2 * client->retry_delay, MIN_RETRY_DELAY, MAX_RETRY_DELAY);
    client->retry_at = animd_now() + client->retry_delay;
}

static void close_transport(AnimdClient *client)
{
    Transport *transport = client->transport;
    if (transport->disconnect)
        transport->disconnect(transport);
    transport->state = TRANSPORT_CLOSED;
    buffer_free(&transport->incoming);
    buffer_free(&transport->outgoing);
    client->scanned = 0;
}

void client_disconnect(AnimdClient *client)
{
    close_transport(client);
    client->unanswered = 0;
    client->pacing.started = false;
    subscriptions_lose(client);
    schedule_retry(client);
    const char *reason = client->error.message;
    receive_queue_add(client, ANIMD_DISCONNECTED, (Bytes){(const uint8_t *)reason, strlen(reason)});
}

bool client_lose(AnimdClient *client, const char *reason)
{
    client_fail(client, "lost the connection to %s: %s", client->transport->address.text, reason);
    client_disconnect(client);
    return false;
}

static void fail_to_connect(AnimdClient *client, const char *reason)
{
    client_fail(client, "cannot connect to %s: %s; is 'animd serve' running there?",
                client->transport->address.text, reason);
    close_transport(client);
    schedule_retry(client);
}

static void start_connecting(AnimdClient *client)
{
    Error err;
    if (!client->transport->connect(client->transport, &err))
        fail_to_connect(client, err.message);
}

static void wait_for_connection(AnimdClient *client, double deadline)
{
    Error err;
    if (!client->transport->wait(client->transport, timeout_until(deadline), &err))
        fail_to_connect(client, err.message);
    if (client->transport->state != TRANSPORT_OPEN)
        return;
    client->connections++;
    if (client->retry_at > 0)
        receive_queue_add(client, ANIMD_CONNECTED, (Bytes){0});
    if (client->hello.size)
        client_send_request(client, 0, "hello", buffer_bytes(&client->hello));
    subscriptions_renew(client);
}

/* Why the connection cannot go on, or NULL. */
static const char *check_message(const AnimdClient *client, Framing framing, Bytes message)
{
    if (framing == FRAMING_TOO_LONG)
        return "a message is too long";
    if (framing == FRAMING_TEXT && message.size >= 5 && memcmp(message.data, "HTTP/", 5) == 0)
        return "that port speaks HTTP; use the one that the daemon logs after "
               "'listening on tcp://', by default 7420";
    return client->queued_bytes > MAX_QUEUED_BYTES ? "too many messages are waiting for animd_poll"
                                                   : NULL;
}

static void wait_for_messages(AnimdClient *client, double deadline)
{
    Error err;
    double start = animd_now();
    if (!client->transport->wait(client->transport, timeout_until(deadline), &err)) {
        client_lose(client, err.message);
        return;
    }
    double end = animd_now();
    Buffer *incoming = &client->transport->incoming;
    Bytes rest = buffer_bytes(incoming), message;
    while (rest.size) {
        Framing framing = framing_take(&rest, &client->scanned, MAX_MESSAGE_LENGTH, &message);
        if (framing == FRAMING_INCOMPLETE)
            break;
        const char *problem = check_message(client, framing, message);
        if (problem) {
            client_lose(client, problem);
            return;
        }
        client->retry_delay = 0;
        receive_queue_dispatch(client, framing, message);
        /* Handling a reply may send a request, whose failure disconnects. */
        if (client->transport->state != TRANSPORT_OPEN)
            return;
    }
    buffer_drop_front(incoming, incoming->size - rest.size);
    pacing_acknowledge(client, start, end);
}

void client_wait_once(AnimdClient *client, double deadline)
{
    if (client->transport->state == TRANSPORT_CLOSED) {
        poll(NULL, 0, timeout_until(MIN(deadline, client->retry_at)));
        if (client->transport->connect && animd_now() >= client->retry_at)
            start_connecting(client);
    }
    if (client->transport->state == TRANSPORT_CONNECTING)
        wait_for_connection(client, deadline);
    else if (client->transport->state == TRANSPORT_OPEN)
        wait_for_messages(client, deadline);
}

bool client_ensure_connected(AnimdClient *client, double deadline)
{
    if (client->transport->state == TRANSPORT_CLOSED && client->transport->connect)
        start_connecting(client);
    while (client->transport->state == TRANSPORT_CONNECTING) {
        wait_for_connection(client, deadline);
        if (client->transport->state == TRANSPORT_CONNECTING && animd_now() >= deadline)
            return client_fail(client, "cannot connect to %s: no answer yet",
                               client->transport->address.text);
    }
    return client->transport->state == TRANSPORT_OPEN;
}

static bool parse_address(const char *text, Address *address, Error *err)
{
    if (strncmp(text, "nats://", 7) == 0 || strncmp(text, "tls://", 6) == 0)
        return FAIL(err, "this client does not speak NATS; use a daemon's tcp:// or unix: address");
    if (strncmp(text, "http://", 7) == 0 || strncmp(text, "https://", 8) == 0)
        return FAIL(err,
                    "'%.300s' is for browsers; use the daemon's tcp:// or unix: "
                    "address, by default " DEFAULT_TCP_ADDRESS,
                    text);
    return address_parse(text, address, err);
}

/* Only the first time is the answer awaited. Later, a refusal shows in the next call's. */
static void present_token(AnimdClient *client, const char *token, double deadline)
{
    client->is_player = strncmp(token, "view-", 5) == 0 && strlen(token) == VIEW_TOKEN_LENGTH;
    json_open_object(&client->hello, NULL);
    json_text(&client->hello, "token", token);
    json_close_object(&client->hello);
    uint32_t request = client_next_request(client);
    if (!animd_is_connected(client) ||
        !client_send_request(client, request, "hello", buffer_bytes(&client->hello)))
        return;
    if (!client_await(client, request, deadline) && animd_is_connected(client))
        client_disconnect(client);
}

AnimdClient *client_open(Transport *transport, const char *token, double timeout)
{
    AnimdClient *client = memory_new(sizeof *client);
    double deadline = deadline_after(timeout);
    client->transport = transport;
    if (!client_ensure_connected(client, deadline))
        client->retry_at = transport->connect ? animd_now() : INFINITY;
    if (token)
        present_token(client, token, deadline);
    return client;
}

AnimdClient *animd_connect(const char *address, const char *token, double timeout)
{
    Address parsed;
    Error err;
    bool valid = parse_address(address ? address : DEFAULT_TCP_ADDRESS, &parsed, &err);
    AnimdClient *client = client_open(socket_transport_new(valid ? &parsed : NULL), token, timeout);
    if (!valid)
        client->error = err;
    return client;
}

void animd_close(AnimdClient *client)
{
    if (!client)
        return;
    double deadline = deadline_after(CLOSING_TIMEOUT);
    while (client->transport->outgoing.size && animd_now() < deadline)
        client_wait_once(client, deadline);
    close_transport(client);
    client->transport->free(client->transport);
    subscriptions_free(client);
    characters_free(client);
    receive_queue_free(client);
    buffer_free(&client->reply);
    buffer_free(&client->hello);
    buffer_free(&client->result);
    arena_free(&client->outcomes);
    free(client);
}

int32_t animd_is_connected(const AnimdClient *client)
{
    return client->transport->state == TRANSPORT_OPEN;
}

int32_t animd_socket(const AnimdClient *client)
{
    return client->transport->state == TRANSPORT_OPEN ? client->transport->descriptor : -1;
}

const char *animd_error(const AnimdClient *client)
{
    return client->error.message;
}

int32_t animd_error_code(const AnimdClient *client)
{
    return client->error_code;
}
