/* Connecting, and requests. */
#include "client.h"

#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "asset/json_check.h"
#include "base/json_write.h"
#include "scan.h"

/* Seconds between tries at connecting: the wait doubles from the first to the second. */
static const double FIRST_RETRY = 0.05, LONGEST_RETRY = 2;

/* Bytes that may wait to be sent, and to be polled. */
enum { MOST_OUTGOING = 64 << 20, MOST_INBOX = 512 << 20 };
enum { CLOSING_TIMEOUT = 1000 };

double animd_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double deadline_after(int32_t timeout)
{
    return timeout < 0 ? INFINITY : animd_now() + timeout * 1e-3;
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
    client->try_every = CLAMP(2 * client->try_every, FIRST_RETRY, LONGEST_RETRY);
    client->next_try = animd_now() + client->try_every;
}

void client_hang_up(AnimdClient *client)
{
    line_close(&client->line);
    subscriptions_lose(client);
    schedule_retry(client);
    const char *reason = client->error.message;
    inbox_add(client, ANIMD_DISCONNECTED, (Bytes){(const uint8_t *)reason, strlen(reason)});
}

static bool lose_connection(AnimdClient *client, const char *reason)
{
    client_fail(client, "lost the connection to %s: %s", address_format(&client->address).text,
                reason);
    client_hang_up(client);
    return false;
}

static void miss_connection(AnimdClient *client, const char *reason)
{
    client_fail(client, "cannot connect to %s: %s", address_format(&client->address).text, reason);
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

static void wait_for_messages(AnimdClient *client, double deadline)
{
    Error err;
    if (!line_wait(&client->line, timeout_until(deadline), &err)) {
        lose_connection(client, err.message);
        return;
    }
    Bytes message;
    for (Framing framing; (framing = line_take(&client->line, &message)) != FRAMING_INCOMPLETE;) {
        if (framing == FRAMING_TOO_LONG || client->inbox_size > MOST_INBOX) {
            lose_connection(client, framing == FRAMING_TOO_LONG
                                        ? "a message is too long"
                                        : "too many messages are waiting for animd_poll");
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

AnimdClient *animd_connect(const char *address, int32_t timeout)
{
    AnimdClient *client = memory_new(sizeof *client);
    address = address ? address : DEFAULT_TCP_ADDRESS;
    client->has_address = address_parse(address, &client->address, &client->error) &&
                          (client->address.kind != ADDRESS_HTTP ||
                           client_fail(client,
                                       "'%s' is for browsers; use one of the daemon's "
                                       "unix: or tcp:// addresses",
                                       address));
    if (!client_reach(client, deadline_after(timeout)))
        client->next_try = client->has_address ? animd_now() : INFINITY;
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

uint32_t client_next_request(AnimdClient *client)
{
    client->last_request = client->last_request % UINT32_MAX + 1;
    return client->last_request;
}

static bool flush(AnimdClient *client)
{
    Error err;
    if (!line_flush(&client->line, &err))
        return lose_connection(client, err.message);
    return client->line.outgoing.size <= MOST_OUTGOING ||
           lose_connection(client, "the daemon does not read what is sent");
}

bool client_send_request(AnimdClient *client, uint32_t request, const char *method, Bytes params)
{
    Buffer *out = &client->line.outgoing;
    buffer_add_text(out, "{\"jsonrpc\":\"2.0\"");
    if (request)
        json_integer(out, "id", request);
    json_text(out, "method", method);
    json_key(out, "params");
    /* A message is one line, and in valid JSON a line end can only be white space. */
    for (size_t i = 0; i < params.size; i++)
        buffer_add_byte(out, params.data[i] == '\n' ? ' ' : params.data[i]);
    buffer_add_text(out, "}\n");
    return flush(client);
}

bool client_send_binary(AnimdClient *client, Bytes message)
{
    framing_add_binary_prefix(&client->line.outgoing, message.size);
    buffer_add(&client->line.outgoing, message.data, message.size);
    return flush(client);
}

bool client_check_params(AnimdClient *client, const char *params, Bytes *text)
{
    params = params ? params + strspn(params, " \t\r\n") : "{}";
    *text = (Bytes){(const uint8_t *)params, strlen(params)};
    Error err = {"they do not start with '{'"};
    return (*params == '{' && json_check(*text, JSON_MAX_DEPTH, &err)) ||
           client_fail(client, "the params are not a JSON object: %s", err.message);
}

static uint32_t send_call(AnimdClient *client, const char *method, const char *params,
                          double deadline)
{
    Bytes text;
    if (!client_check_params(client, params, &text) || !client_reach(client, deadline))
        return 0;
    uint32_t request = client_next_request(client);
    return client_send_request(client, request, method, text) ? request : 0;
}

uint32_t animd_send(AnimdClient *client, const char *method, const char *params)
{
    return send_call(client, method, params, 0);
}

static const char *read_reply(AnimdClient *client)
{
    Bytes reply = buffer_bytes(&client->reply), result = scan_member(reply, "result");
    if (result.size) {
        client->result.size = 0;
        buffer_add(&client->result, result.data, result.size);
        return buffer_text(&client->result);
    }
    Bytes error = scan_member(reply, "error");
    const char *message = scan_text(scan_member(error, "message"), &client->result);
    client_fail(client, "%s", message ? message : "the daemon's reply is malformed");
    client->error_code = (int)scan_integer(scan_member(error, "code"));
    return NULL;
}

const char *client_await(AnimdClient *client, uint32_t request, double deadline)
{
    client->awaited = request;
    do
        client_work(client, deadline);
    while (client->awaited && client->line.state == LINE_OPEN && animd_now() < deadline);
    if (!client->awaited)
        return read_reply(client);
    client->awaited = 0;
    if (client->line.state == LINE_OPEN)
        client_fail(client, "the daemon did not answer in time");
    return NULL;
}

const char *animd_call(AnimdClient *client, const char *method, const char *params, int32_t timeout)
{
    double deadline = deadline_after(timeout);
    uint32_t request = send_call(client, method, params, deadline);
    return request ? client_await(client, request, deadline) : NULL;
}

int32_t animd_authenticate(AnimdClient *client, const char *token, int32_t timeout)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "token", token);
    json_close_object(&params);
    buffer_free(&client->hello);
    if (animd_call(client, "hello", buffer_text(&params), timeout))
        client->hello = params;
    else
        buffer_free(&params);
    return client->hello.size > 0;
}
