/* Clients on TCP and Unix sockets. */
#pragma once
#include "server/connection.h"

typedef union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
} AnyStream;

/* Takes the client that is waiting on `listener`. */
void socket_accept(Switchboard *board, uv_stream_t *listener);

/* Closes every client's socket on the loop. */
void sockets_close_all(uv_loop_t *loop, Switchboard *board);
