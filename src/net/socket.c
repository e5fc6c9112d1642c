#include "net/socket.h"

#include <assert.h>
#include <string.h>

#include "wire/framing.h"

enum { READ_SIZE = 64 * 1024, KEEPALIVE_SECONDS = 60 };

typedef struct {
    AnyStream io; /* its `data` is the ConnectionSet, which identifies it to uv_walk */
    Connection *connection;
    Buffer input, output;
    size_t scanned;
    uv_write_t write;
    uv_shutdown_t shutdown;
    bool reading, writing, has_message;
    /* Closing with unread input resets the connection, so the client could lose the error that says
     * why. Its input is therefore read and dropped until it closes. */
    bool draining, shut;
} Socket;

static void on_closed(uv_handle_t *handle)
{
    Socket *socket = (Socket *)handle;
    ((ConnectionSet *)handle->data)->admission.count--;
    buffer_free(&socket->input);
    buffer_free(&socket->output);
    free(socket);
}

static void close_socket(Socket *socket)
{
    if (uv_is_closing(&socket->io.handle))
        return;
    connection_close(socket->connection);
    uv_close(&socket->io.handle, on_closed);
}

static bool is_blank(Bytes line)
{
    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] != ' ' && line.data[i] != '\t' && line.data[i] != '\r')
            return false;
    }
    return true;
}

/* A web page can make a browser send a request here, with a body that would pass for a command. */
static bool is_http(Bytes line)
{
    return line.data[0] >= 'A' && line.data[0] <= 'Z' &&
           memmem(line.data, line.size, " HTTP/1.", 8);
}

/* These two return false, since no more input is accepted. */
static bool end_input(Socket *socket, const char *error)
{
    connection_end_input(socket->connection, error);
    return false;
}

static bool refuse_http(Socket *socket)
{
    static LogThrottle throttle;
    static const char why[] = "this port takes lines of JSON-RPC, not HTTP; use an address that "
                              "the daemon logs after 'listening on http'";
    ConnectionSet *connections = socket->io.handle.data;
    admission_note_refusal(&connections->admission, &throttle, why);
    socket_write_http_error(&socket->io.stream, "400 Bad Request", why);
    return end_input(socket, NULL);
}

/* Passes on the complete messages, and returns whether more may follow. */
static bool deliver(Socket *socket)
{
    const Limits *limits = connection_limits(socket->connection);
    Bytes stream = buffer_bytes(&socket->input), message;
    Framing framing;
    while ((framing = framing_take(&stream, &socket->scanned, (size_t)limits->of[LIMIT_MESSAGE],
                                   &message))) {
        if (framing == FRAMING_TOO_LONG) {
            Error err;
            limit_fail(limits, LIMIT_MESSAGE, &err);
            return end_input(socket, err.message);
        }
        if (framing == FRAMING_TEXT && is_blank(message))
            continue;
        if (framing == FRAMING_TEXT && !socket->has_message && is_http(message))
            return refuse_http(socket);
        socket->has_message = true;
        connection_receive(socket->connection,
                           framing == FRAMING_TEXT ? MESSAGE_TEXT : MESSAGE_BINARY, message);
    }
    buffer_drop_front(&socket->input, socket->input.size - stream.size);
    if (!socket->input.size && socket->input.capacity > MAX_KEPT_BUFFER)
        buffer_free(&socket->input);
    return true;
}

static void on_ready(void *transport);

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    *buffer = uv_buf_init((char *)buffer_reserve(&((Socket *)handle)->input, READ_SIZE), READ_SIZE);
}

static void take_bytes(Socket *socket, size_t size)
{
    socket->input.size += size;
    if (deliver(socket))
        return;
    buffer_free(&socket->input);
    socket->draining = true;
}

static void take_end(Socket *socket)
{
    /* A last line needs no line end. */
    if (socket->input.size && socket->input.data[0])
        buffer_add_byte(&socket->input, '\n');
    if (deliver(socket))
        end_input(socket, socket->input.size
                              ? "the connection ended in the middle of a binary message"
                              : NULL);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    Socket *socket = (Socket *)stream;
    if (size < 0 && size != UV_EOF) {
        close_socket(socket);
        return;
    }
    if (socket->draining)
        socket->draining = size != UV_EOF;
    else if (size == UV_EOF)
        take_end(socket);
    else
        take_bytes(socket, (size_t)size);
    on_ready(socket);
}

static void on_written(uv_write_t *request, int status)
{
    Socket *socket = CONTAINER_OF(request, Socket, write);
    socket->writing = false;
    if (status < 0)
        close_socket(socket);
    else if (!uv_is_closing(&socket->io.handle))
        on_ready(socket);
}

static bool write_more(Socket *socket)
{
    connection_take_output(socket->connection, &socket->output);
    if (!socket->output.size)
        return true;
    uv_buf_t bytes = {.base = (char *)socket->output.data, .len = socket->output.size};
    socket->writing = true;
    return uv_write(&socket->write, &socket->io.stream, &bytes, 1, on_written) == 0;
}

static void on_ready(void *transport)
{
    Socket *socket = transport;
    if (socket->input.size && connection_is_shed(socket->connection)) {
        buffer_free(&socket->input);
        socket->draining = true;
    }
    bool ok = socket->writing || write_more(socket);
    ConnectionState state = connection_state(socket->connection);
    if (!ok || (state != CONNECTION_OPEN && !(state == CONNECTION_FINISHED && socket->draining))) {
        close_socket(socket);
        return;
    }
    if (state == CONNECTION_FINISHED && !socket->shut) {
        socket->shut = true;
        uv_shutdown(&socket->shutdown, &socket->io.stream, NULL);
    }
    bool reading = !connection_is_busy(socket->connection, socket->input.size) || socket->draining;
    if (reading && !socket->reading)
        uv_read_start(&socket->io.stream, on_alloc, on_read);
    else if (!reading && socket->reading)
        uv_read_stop(&socket->io.stream);
    socket->reading = reading;
}

void socket_set_options(uv_tcp_t *client)
{
    uv_tcp_nodelay(client, true);
    uv_tcp_keepalive(client, true, KEEPALIVE_SECONDS);
}

void socket_write_http_error(uv_stream_t *client, const char *status, const char *why)
{
    Buffer reply = {0};
    buffer_add_format(&reply,
                      "HTTP/1.1 %s\r\nconnection: close\r\ncontent-type: text/plain\r\n"
                      "content-length: %zu\r\n\r\n%s\n",
                      status, strlen(why) + 1, why);
    uv_try_write(client, &(uv_buf_t){(char *)reply.data, reply.size}, 1);
    buffer_free(&reply);
}

void socket_accept(ConnectionSet *connections, uv_stream_t *listener)
{
    Socket *socket = memory_new(sizeof *socket);
    if (listener->type == UV_TCP)
        uv_tcp_init(listener->loop, &socket->io.tcp);
    else
        uv_pipe_init(listener->loop, &socket->io.pipe, false);
    socket->io.handle.data = connections;
    Error err;
    bool has_room = admission_has_room(&connections->admission, &err);
    /* Who may use a Unix socket is up to its file's permissions. */
    bool trusted = listener->type != UV_TCP || !access_needs_token(connections->access);
    socket->connection =
        connection_open(connections, trusted ? ACCESS_CONTROL : ACCESS_NONE, on_ready, socket);
    connections->admission.count++;
    if (uv_accept(listener, &socket->io.stream) < 0) {
        close_socket(socket);
        return;
    }
    uv_os_fd_t descriptor;
    if (uv_fileno(&socket->io.handle, &descriptor) == 0)
        connection_use_socket(socket->connection, descriptor);
    if (listener->type == UV_TCP)
        socket_set_options(&socket->io.tcp);
    if (!has_room)
        connection_end_input(socket->connection, err.message);
    on_ready(socket);
}

static void close_if_client(uv_handle_t *handle, void *connections)
{
    if (handle->data == connections)
        close_socket((Socket *)handle);
}

static void poll_if_client(uv_handle_t *handle, void *connections)
{
    if (handle->data == connections && !uv_is_closing(handle))
        on_ready(handle);
}

void sockets_finish_all(uv_loop_t *loop, ConnectionSet *connections)
{
    assert(connections->closing);
    uv_walk(loop, poll_if_client, connections);
}

void sockets_close_all(uv_loop_t *loop, ConnectionSet *connections)
{
    uv_walk(loop, close_if_client, connections);
}
