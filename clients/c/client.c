/* Connecting, and connecting again. */
#include "client.h"

#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/json_write.h"

/* Seconds between tries at connecting: the wait doubles from the first to the second. */
static const double FIRST_RETRY = 0.05, MAX_RETRY_LENGTH = 2;

/* Bytes that may wait to be polled. */
enum { MAX_INBOX = 512 << 20 };
enum { CLOSING_TIMEOUT = 1 };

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
    client->try_every = CLAMP(2 * client->try_every, FIRST_RETRY, MAX_RETRY_LENGTH);
    client->next_try = animd_now() + client->try_every;
}

void client_hang_up(AnimdClient *client)
{
    line_close(&client->line);
    client->unanswered = 0;
    subscriptions_lose(client);
    schedule_retry(client);
    const char *reason = client->error.message;
    inbox_add(client, ANIMD_DISCONNECTED, (Bytes){(const uint8_t *)reason, strlen(reason)});
}

bool client_lose(AnimdClient *client, const char *reason)
{
    client_fail(client, "lost the connection to %s: %s", address_format(&client->address).text,
                reason);
    client_hang_up(client);
    return false;
}

static void miss_connection(AnimdClient *client, const char *reason)
{
    client_fail(client, "cannot connect to %s: %s; is 'animd serve' running there?",
                address_format(&client->address).text, reason);
    line_close(&client->line);
    schedule_retry(client);
}

static void dial(AnimdClient *client)
{
    Error err;
    if (!line_dial(&client->line, &client->address, &err))
        miss_connection(client, err.message);
}

static void wait_for_connection(AnimdClient *client, double deadline)
{
    Error err;
    if (!line_wait(&client->line, timeout_until(deadline), &err))
        miss_connection(client, err.message);
    if (client->line.state != LINE_OPEN)
        return;
    client->connections++;
    if (client->next_try > 0)
        inbox_add(client, ANIMD_CONNECTED, (Bytes){0});
    if (client->hello.size)
        client_send_request(client, 0, "hello", buffer_bytes(&client->hello));
    subscriptions_renew(client);
}

/* Why the connection cannot go on, or NULL. */
static const char *object_to(const AnimdClient *client, Framing framing, Bytes message)
{
    if (framing == FRAMING_TOO_LONG)
        return "a message is too long";
    if (framing == FRAMING_TEXT && message.size >= 5 && memcmp(message.data, "HTTP/", 5) == 0)
        return "that port speaks HTTP; use the one that the daemon logs after "
               "'listening on tcp://', by default 7420";
    return client->inbox_size > MAX_INBOX ? "too many messages are waiting for animd_poll" : NULL;
}

static void wait_for_messages(AnimdClient *client, double deadline)
{
    Error err;
    if (!line_wait(&client->line, timeout_until(deadline), &err)) {
        client_lose(client, err.message);
        return;
    }
    Bytes message;
    for (Framing framing; (framing = line_take(&client->line, &message)) != FRAMING_INCOMPLETE;) {
        const char *objection = object_to(client, framing, message);
        if (objection) {
            client_lose(client, objection);
            return;
        }
        client->try_every = 0;
        inbox_receive(client, framing, message);
    }
}

void client_work(AnimdClient *client, double deadline)
{
    if (client->line.state == LINE_CLOSED) {
        poll(NULL, 0, timeout_until(MIN(deadline, client->next_try)));
        if (animd_now() >= client->next_try)
            dial(client);
    }
    if (client->line.state == LINE_DIALLING)
        wait_for_connection(client, deadline);
    else if (client->line.state == LINE_OPEN)
        wait_for_messages(client, deadline);
}

bool client_reach(AnimdClient *client, double deadline)
{
    if (client->line.state == LINE_CLOSED && client->has_address)
        dial(client);
    while (client->line.state == LINE_DIALLING) {
        wait_for_connection(client, deadline);
        if (client->line.state == LINE_DIALLING && animd_now() >= deadline)
            return client_fail(client, "cannot connect to %s: no answer yet",
                               address_format(&client->address).text);
    }
    return client->line.state == LINE_OPEN;
}

static bool take_address(AnimdClient *client, const char *address)
{
    if (strncmp(address, "nats://", 7) == 0 || strncmp(address, "tls://", 6) == 0)
        return client_fail(client, "this client does not speak NATS; use a daemon's tcp:// or "
                                   "unix: address");
    if (strncmp(address, "http://", 7) == 0 || strncmp(address, "https://", 8) == 0)
        return client_fail(client,
                           "'%.300s' is for browsers; use the daemon's tcp:// or unix: "
                           "address, by default " DEFAULT_TCP_ADDRESS,
                           address);
    return address_parse(address, &client->address, &client->error);
}

/* Only the first time is the answer awaited. Later, a refusal shows in the next call's. */
static void present_token(AnimdClient *client, const char *token, double deadline)
{
    json_open_object(&client->hello, NULL);
    json_text(&client->hello, "token", token);
    json_close_object(&client->hello);
    uint32_t request = client_next_request(client);
    if (!animd_is_connected(client) ||
        !client_send_request(client, request, "hello", buffer_bytes(&client->hello)))
        return;
    if (!client_await(client, request, deadline) && animd_is_connected(client))
        client_hang_up(client);
}

AnimdClient *animd_connect(const char *address, const char *token, double timeout)
{
    AnimdClient *client = memory_new(sizeof *client);
    double deadline = deadline_after(timeout);
    client->has_address = take_address(client, address ? address : DEFAULT_TCP_ADDRESS);
    if (!client_reach(client, deadline))
        client->next_try = client->has_address ? animd_now() : INFINITY;
    if (token)
        present_token(client, token, deadline);
    return client;
}

void animd_close(AnimdClient *client)
{
    if (!client)
        return;
    double deadline = deadline_after(CLOSING_TIMEOUT);
    while (client->line.outgoing.size && animd_now() < deadline)
        client_work(client, deadline);
    line_close(&client->line);
    subscriptions_free(client);
    inbox_free(client);
    buffer_free(&client->reply);
    buffer_free(&client->hello);
    buffer_free(&client->result);
    arena_free(&client->outcomes);
    free(client);
}

int32_t animd_is_connected(const AnimdClient *client)
{
    return client->line.state == LINE_OPEN;
}

int32_t animd_socket(const AnimdClient *client)
{
    return client->line.state == LINE_OPEN ? client->line.socket : -1;
}

const char *animd_error(const AnimdClient *client)
{
    return client->error.message;
}

int32_t animd_error_code(const AnimdClient *client)
{
    return client->error_code;
}
