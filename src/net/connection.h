/* A client's connection, on any transport: the queues between the loop thread, which moves its
 * bytes, and the pool, which runs its requests. Call these functions on the loop thread only. */
#pragma once
#include "net/connection_set.h"

void connections_open(ConnectionSet *connections, uv_loop_t *loop, Threads *threads, Access *access,
                      const Limits *limits);

/* Makes the `on_ready` calls that are due, now. */
void connections_flush(ConnectionSet *connections);

/* Call it after the threads have finished and the connections are closed. */
void connections_close(ConnectionSet *connections);

/* `on_ready` is called when there is output to take, input may resume, or it is time to close. With
 * ACCESS_NONE, the client has until LIMIT_HELLO_TIME to present a token. */
Connection *connection_open(ConnectionSet *connections, AccessRole role,
                            void (*on_ready)(void *transport), void *transport);

/* As `hello` does. If the token is refused, the client is told why, and the connection ends. */
void connection_present_token(Connection *connection, const char *token);

/* They become tighter when it turns out to be a player's. */
const Limits *connection_limits(Connection *connection);

/* For a transport that is a plain socket, which does not block. Short output is then written to it
 * by whichever thread has it, so a reply need not wake the loop. */
void connection_use_socket(Connection *connection, int descriptor);

/* Call it when the transport has closed. A controller's messages that were received still run. */
void connection_close(Connection *connection);

void connection_receive(Connection *connection, MessageKind kind, Bytes message);

/* No more input will come. Unless `error` is NULL, the client is sent it after its replies. */
void connection_end_input(Connection *connection, const char *error);

/* Whether it was ended to free memory. The transport must then let go of an unfinished message. */
bool connection_is_shed(Connection *connection);

/* Whether reading should pause: too much input is queued, or an unauthenticated client has sent
 * more than a token needs. `unfinished` is the size so far of its next message, which
 * is counted against the daemon's memory. */
bool connection_is_busy(Connection *connection, size_t unfinished);

/* Swaps the queued output, framed as in wire/framing.h, into `spent`, whose old bytes must have
 * been written. */
void connection_take_output(Connection *connection, Buffer *spent);

typedef enum { CONNECTION_OPEN, CONNECTION_FINISHED, CONNECTION_DROPPED } ConnectionState;

/* FINISHED: input has ended, and every reply is written. DROPPED: the client does not read, or
 * stayed after it was refused. */
ConnectionState connection_state(Connection *connection);
