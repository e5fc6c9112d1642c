/* What connection.c and connection_output.c share. */
#pragma once
#include "net/connection_set.h"
#include "net/print_queue.h"
#include "scheduler/request_runner.h"

enum { UNCHECKED_QUEUE = 128 << 10 }; /* bytes that one may grow to without asking for memory */

struct Connection {
    Peer peer;
    Player player;
    ConnectionSet *connections;
    atomic_int references;
    Outbox outbox;        /* takes `lock` to deliver, so it is never called with that held */
    PrintQueue printer;   /* after the outbox, and likewise */
    MemoryAccount memory; /* the budget takes `lock` to shed it, so likewise */
    /* Used only by the loop thread. */
    size_t input_checked;
    void (*on_ready)(void *transport);
    void *transport;
    size_t received;
    uint64_t auth_deadline; /* on the loop's clock */
    /* Used only by the connection's job. */
    RequestRunner requests;
    Buffer taken;
    Bytes unread; /* of `taken`: a kind, a size and the bytes for each message */
    bool in_message;

    uv_mutex_t lock; /* guards the rest */
    Buffer input, output;
    size_t writing, spare, unfinished; /* in the transport's buffers */
    int descriptor;                    /* see connection_use_socket; otherwise -1 */
    bool is_torn;                      /* `output` begins within a message */
    size_t counted;                    /* bytes of `output` that the metrics have as sent */
    bool admitted, rejected, working, notified, input_ended, closed, dropped, is_shed;
};

static inline Connection *of_peer(Peer *peer)
{
    return CONTAINER_OF(peer, Connection, peer);
}

static inline size_t limit_of(const Connection *connection, ResourceLimit limit)
{
    return (size_t)connection->peer.limits->of[limit];
}

/* Empties `spent` and swaps it for `full`. The memory of a burst is not kept. */
static inline void swap_in(Buffer *spent, Buffer *full)
{
    if (spent->capacity > MAX_KEPT_BUFFER && spent->size < spent->capacity / 8)
        buffer_free(spent);
    Buffer empty = {spent->data, 0, spent->capacity};
    *spent = *full;
    *full = empty;
}

/* Sets up the queues, and the peer's functions that use them. */
void connection_open_output(Connection *connection);

/* Both need the connection's mutex. The first has the transport's `on_ready` called. */
void connection_notify(Connection *connection);
void connection_note_held(Connection *connection);

/* As requests_continue. The replies to requests that came together are left to the loop, which
 * writes them together. */
bool connection_answer(Connection *connection, uint64_t slice_end);

/* A client that steps a world goes no faster than its own frames are printed, so it loses none.
 * Returns false if the job will run again. */
bool connection_keep_pace(Connection *connection);
