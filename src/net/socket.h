/* Serves clients on TCP and Unix sockets, on the loop thread. */
#pragma once
#include "net/connection.h"

typedef union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
} AnyStream;

/* Turns Nagle's algorithm off, and TCP keepalive on. */
void socket_set_options(uv_tcp_t *client);

/* Writes a whole HTTP response, without waiting, to a client that libwebsockets does not serve. */
void socket_write_http_error(uv_stream_t *client, const char *status, const char *why);

/* Accepts the client that is waiting on `listener`. */
void socket_accept(ConnectionSet *connections, uv_stream_t *listener);

/* Once `closing` is set: closes each client's socket as soon as its output is written. */
void sockets_finish_all(uv_loop_t *loop, ConnectionSet *connections);

/* Closes every client's socket on the loop. */
void sockets_close_all(uv_loop_t *loop, ConnectionSet *connections);
