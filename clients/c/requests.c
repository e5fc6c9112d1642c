/* Requests, and waiting for their replies. */
#include <string.h>

#include "base/json_write.h"
#include "client.h"
#include "io/json_check.h"
#include "scan.h"

/* Bytes that may wait to be sent. */
enum { MAX_OUTGOING = 64 << 20 };

uint32_t client_next_request(AnimdClient *client)
{
    client->last_request = client->last_request % UINT32_MAX + 1;
    return client->last_request;
}

static bool flush(AnimdClient *client)
{
    Error err;
    Transport *transport = client->transport;
    if (transport->flush && !transport->flush(transport, &err))
        return client_lose(client, err.message);
    return transport->outgoing.size <= MAX_OUTGOING ||
           client_lose(client, "the daemon does not read what is sent");
}

void client_write_request(AnimdClient *client, uint32_t request, const char *method, Bytes params)
{
    Buffer *out = &client->transport->outgoing;
    buffer_add_text(out, "{\"jsonrpc\":\"2.0\"");
    if (request)
        json_integer(out, "id", request);
    json_text(out, "method", method);
    json_key(out, "params");
    /* A message is one line, and in valid JSON a line end can only be white space. */
    for (size_t i = 0; i < params.size; i++)
        buffer_add_byte(out, params.data[i] == '\n' ? ' ' : params.data[i]);
    buffer_add_byte(out, '}');
}

bool client_end_line(AnimdClient *client, bool expects_reply)
{
    client->unanswered += expects_reply;
    buffer_add_byte(&client->transport->outgoing, '\n');
    return flush(client);
}

bool client_send_request(AnimdClient *client, uint32_t request, const char *method, Bytes params)
{
    client_write_request(client, request, method, params);
    return client_end_line(client, request != 0);
}

bool client_send_binary(AnimdClient *client, Bytes message)
{
    client->unanswered++;
    framing_add_binary_prefix(&client->transport->outgoing, message.size);
    buffer_add(&client->transport->outgoing, message.data, message.size);
    return flush(client);
}

Bytes params_text(const char *params)
{
    params = params ? params + strspn(params, " \t\r\n") : "{}";
    return (Bytes){(const uint8_t *)params, strlen(params)};
}

bool client_check_params(AnimdClient *client, const char *params, Bytes *text)
{
    *text = params_text(params);
    Error err = {"they do not start with '{'"};
    return (*text->data == '{' && json_check(*text, JSON_MAX_DEPTH, &err)) ||
           client_fail(client, "the params are not a JSON object: %s", err.message);
}

static uint32_t send_call(AnimdClient *client, const char *method, const char *params,
                          double deadline)
{
    Bytes text;
    if (!client_check_params(client, params, &text) || !client_ensure_connected(client, deadline))
        return 0;
    uint32_t request = client_next_request(client);
    return client_send_request(client, request, method, text) ? request : 0;
}

uint32_t animd_send(AnimdClient *client, const char *method, const char *params)
{
    return send_call(client, method, params, 0);
}

const char *client_read_reply(AnimdClient *client, Bytes reply)
{
    Bytes result = scan_member(reply, "result");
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

bool client_wait(AnimdClient *client, uint32_t request, double deadline)
{
    client->awaited = request;
    do
        client_wait_once(client, deadline);
    while (client->awaited && client->transport->state == TRANSPORT_OPEN && animd_now() < deadline);
    if (!client->awaited)
        return true;
    client->awaited = 0;
    if (client->transport->state == TRANSPORT_OPEN)
        client_fail(client, "the daemon did not answer in time");
    return false;
}

const char *client_await(AnimdClient *client, uint32_t request, double deadline)
{
    if (!client_wait(client, request, deadline))
        return NULL;
    return client_read_reply(client, buffer_bytes(&client->reply));
}

const char *animd_call(AnimdClient *client, const char *method, const char *params, double timeout)
{
    double deadline = deadline_after(timeout);
    uint32_t request = send_call(client, method, params, deadline);
    return request ? client_await(client, request, deadline) : NULL;
}
