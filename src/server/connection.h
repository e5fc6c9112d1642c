/* A client, whatever it came by: the queues between the loop thread, which moves its bytes, and the
 * pool, which answers it. These functions are for the loop thread. */
#pragma once
#include "server/registry.h"

enum { LONGEST_MESSAGE = 16 << 20, LARGEST_KEPT_BUFFER = 1 << 20 };

typedef struct Connection Connection;

/* What all connections share. */
typedef struct {
    Registry *registry;
    Threads *threads;
    uv_async_t wake;
    uv_mutex_t lock;
    LIST(Connection *) calling, called; /* those with news for their transport */
    int count, limit;                   /* of open sockets */
    bool closing;                       /* no more messages are taken */
} Switchboard;

void switchboard_open(Switchboard *board, uv_loop_t *loop, Threads *threads);

/* Gives the transports their news now. */
void switchboard_flush(Switchboard *board);

/* Once the threads have finished, and the connections are closed. */
void switchboard_close(Switchboard *board);

/* `attend` is called when there is output to take, input may resume, or it is time to close. */
Connection *connection_open(Switchboard *board, void (*attend)(void *transport), void *transport);

/* The transport has gone. Messages that were received are still carried out. */
void connection_close(Connection *connection);

void connection_receive(Connection *connection, MessageKind kind, Bytes message);

/* No more input will come. With a `complaint`, the client is told why, after its replies. */
void connection_end_input(Connection *connection, const char *complaint);

/* Whether so much waits to be carried out that reading should pause. */
bool connection_is_busy(Connection *connection);

/* Swaps what is waiting, framed as in wire/framing.h, into `spent`, whose old bytes have now been
 * written. */
void connection_take_output(Connection *connection, Buffer *spent);

typedef enum { CONNECTION_OPEN, CONNECTION_FINISHED, CONNECTION_OVERFLOWED } ConnectionState;

/* FINISHED: no more messages will be taken, and all is answered and written. OVERFLOWED: it does
 * not read. */
ConnectionState connection_state(Connection *connection);
