/* A client, whatever it came by: the queues between the loop thread, which moves its bytes, and the
 * pool, which answers it. These functions are for the loop thread. */
#pragma once
#include "net/admission.h"
#include "scheduler/registry.h"
#include "wire/address.h"

enum { MAX_KEPT_BUFFER = 1 << 20 };

typedef struct Connection Connection;

/* What all connections share. */
typedef struct {
    Registry *registry;
    Threads *threads;
    Access *access;
    const Limits *limits;
    struct Extension *extension; /* may be NULL */
    Traffic traffic;
    uv_async_t wake;
    Admission admission;
    uv_thread_t loop_thread;
    uv_timer_t auth_timer;
    LIST(Connection *) unauthenticated; /* references to those that had no role at the last check */
    uv_mutex_t lock;                    /* guards `pending` */
    LIST(Connection *) pending, dispatching; /* those with news for their transport */
    bool closing;                            /* no more messages are taken */
} ConnectionSet;

/* For assertions. */
static inline bool is_loop_thread(const ConnectionSet *connections)
{
    uv_thread_t self = uv_thread_self();
    return uv_thread_equal(&self, &connections->loop_thread);
}

void connections_open(ConnectionSet *connections, uv_loop_t *loop, Threads *threads, Access *access,
                      const Limits *limits);

/* Gives the transports their news now. */
void connections_flush(ConnectionSet *connections);

/* Once the threads have finished, and the connections are closed. */
void connections_close(ConnectionSet *connections);

/* `on_ready` is called when there is output to take, input may resume, or it is time to close. */
Connection *connection_open(ConnectionSet *connections, AccessRole role,
                            void (*on_ready)(void *transport), void *transport);

/* The transport has gone. Messages that were received are still carried out. */
void connection_close(Connection *connection);

void connection_receive(Connection *connection, MessageKind kind, Bytes message);

/* No more input will come. With a `error`, the client is told why, after its replies. */
void connection_end_input(Connection *connection, const char *error);

/* Whether reading should pause: much waits to be carried out, or a client with no token yet has
 * sent more than a token needs. `unfinished` is what has come of its next message. */
bool connection_is_busy(Connection *connection, size_t unfinished);

/* Swaps what is waiting, framed as in wire/framing.h, into `spent`, whose old bytes have now been
 * written. */
void connection_take_output(Connection *connection, Buffer *spent);

typedef enum { CONNECTION_OPEN, CONNECTION_FINISHED, CONNECTION_DROPPED } ConnectionState;

/* FINISHED: no more messages will be taken, and all is answered and written. DROPPED: it does
 * not read, or does not leave when told to. */
ConnectionState connection_state(Connection *connection);
