#include "net/http_gate.h"

#include <string.h>
#include <strings.h>

enum { READ_SIZE = 4096 };

typedef struct {
    AnyStream io; /* its `data` is the gate, which identifies it to uv_walk */
    uv_timer_t timeout;
    uv_shutdown_t shutdown;
    Buffer input;
    size_t line; /* where the first that is unfinished begins */
    /* Its input is then read and dropped, or a reset could overtake the response. */
    bool refused;
} Newcomer;

static void on_timer_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, Newcomer, timeout));
}

static void on_closed(uv_handle_t *handle)
{
    uv_close((uv_handle_t *)&((Newcomer *)handle)->timeout, on_timer_closed);
}

static void close_newcomer(Newcomer *client)
{
    if (uv_is_closing(&client->io.handle))
        return;
    ((HttpGate *)client->io.handle.data)->connections->admission.count--;
    buffer_free(&client->input);
    uv_close(&client->io.handle, on_closed);
}

static void on_timeout(uv_timer_t *timer)
{
    close_newcomer(CONTAINER_OF(timer, Newcomer, timeout));
}

static void refuse(Newcomer *client, const char *status, const char *why)
{
    socket_write_http_error(&client->io.stream, status, why);
    uv_shutdown(&client->shutdown, &client->io.stream, NULL);
    client->refused = true;
}

/* A server may ignore an Upgrade (RFC 9110, 7.8). The library takes only a lone `websocket`. */
static void rename_unknown_upgrade(char *line, size_t length)
{
    static const char NAME[] = "upgrade:", KNOWN[] = "websocket";
    if (length < strlen(NAME) || strncasecmp(line, NAME, strlen(NAME)) != 0)
        return;
    const char *value = line + strlen(NAME) + strspn(line + strlen(NAME), " \t");
    if (strcspn(value, "\r\n") != strlen(KNOWN) || strncasecmp(value, KNOWN, strlen(KNOWN)) != 0)
        *line = 'Z';
}

/* Returns the head's length, or 0 while it is unfinished. What is not HTTP has no more to wait for.
 */
static size_t scan_head(Newcomer *client)
{
    char *text = (char *)client->input.data, *end = text + client->input.size;
    if (*text < 'A' || *text > 'Z')
        return 1;
    for (char *line = text + client->line, *last; (last = memchr(line, '\n', (size_t)(end - line)));
         line = last + 1) {
        size_t length = (size_t)(last - line);
        client->line += length + 1;
        if (line == text ? !memmem(line, length, " HTTP/", 6) : length == (*line == '\r'))
            return client->line;
        rename_unknown_upgrade(line, length);
    }
    return 0;
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    *buffer =
        uv_buf_init((char *)buffer_reserve(&((Newcomer *)handle)->input, READ_SIZE), READ_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    Newcomer *client = (Newcomer *)stream;
    HttpGate *gate = stream->data;
    if (size < 0)
        close_newcomer(client);
    if (size <= 0 || client->refused)
        return;
    client->input.size += (size_t)size;
    size_t length = scan_head(client);
    if ((length ? length : client->input.size) > MAX_HTTP_HEAD) {
        refuse(client, "431 Request Header Fields Too Large", HEAD_TOO_LONG);
    } else if (length) {
        gate->adopt(gate, &client->io.tcp, buffer_bytes(&client->input));
        close_newcomer(client);
    }
}

void http_gate_accept(HttpGate *gate, uv_stream_t *listener)
{
    Newcomer *client = memory_new(sizeof *client);
    uv_tcp_init(listener->loop, &client->io.tcp);
    uv_timer_init(listener->loop, &client->timeout);
    client->io.handle.data = gate;
    Error err;
    bool has_room = admission_has_room(&gate->connections->admission, &err);
    gate->connections->admission.count++;
    bool accepted = uv_accept(listener, &client->io.stream) == 0;
    if (accepted && !has_room)
        socket_write_http_error(&client->io.stream, "503 Service Unavailable", err.message);
    if (accepted && has_room && uv_read_start(&client->io.stream, on_alloc, on_read) == 0)
        uv_timer_start(&client->timeout, on_timeout, (uint64_t)HTTP_TIMEOUT_SECONDS * 1000, 0);
    else
        close_newcomer(client);
}

static void close_if_newcomer(uv_handle_t *handle, void *gate)
{
    if (handle->data == gate)
        close_newcomer((Newcomer *)handle);
}

void http_gate_close(HttpGate *gate, uv_loop_t *loop)
{
    uv_walk(loop, close_if_newcomer, gate);
}
