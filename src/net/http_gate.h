/* Reads the head of a plain HTTP connection's first request, before libwebsockets does.
 *
 * The library hangs up on a head that is too long, and answers 403 to an Upgrade that it does not
 * know, with no callback for either. */
#pragma once
#include "net/socket.h"

enum { MAX_HTTP_HEAD = 32 << 10, HTTP_TIMEOUT_SECONDS = 15 };

#define HEAD_TOO_LONG "a request's line and headers can be at most 32 KiB long"

typedef struct HttpGate HttpGate;
struct HttpGate {
    ConnectionSet *connections;
    /* Must duplicate the socket, which is then closed. `read` is what has been taken from it. */
    void (*adopt)(HttpGate *gate, uv_tcp_t *client, Bytes read);
};

/* Accepts the client that is waiting on `listener`. */
void http_gate_accept(HttpGate *gate, uv_stream_t *listener);

/* Closes the clients that have not been adopted yet. */
void http_gate_close(HttpGate *gate, uv_loop_t *loop);
