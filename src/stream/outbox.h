/* Holds a peer's messages back until what they tell of is durable, and keeps their order. Any
 * thread may use it.
 *
 * While a log's store is in trouble, events go on waiting, and other messages overtake them. */
#pragma once
#include "os/mutex.h"
#include "stream/peer.h"

typedef struct {
    MessageKind kind;
    Bytes head, body;
    Bytes address; /* whatever else the transport needs */
} OutboxMessage;

typedef struct Outbox Outbox;
typedef struct HeldRun HeldRun;

typedef struct {
    Outbox *outbox;
    HeldRun *first, *last;
    LogWaiter waiter; /* for the first */
    bool is_waiting;
} HeldQueue;

struct Outbox {
    Peer *owner;
    void (*deliver)(Outbox *outbox, const OutboxMessage *message);
    _Atomic size_t size;
    Mutex lock; /* guards the rest, and is held during `deliver` */
    HeldQueue in_order, overtaken;
    HeldRun *spare; /* used ones, kept for their memory */
    int spare_count;
    bool closed;
};

/* The outbox has a reference to `owner` while it waits for a log. */
void outbox_init(Outbox *outbox, Peer *owner,
                 void (*deliver)(Outbox *outbox, const OutboxMessage *message));
void outbox_free(Outbox *outbox);

/* Delivers the message, or a copy later. With a NULL `hold`, it waits only for its turn. */
void outbox_send(Outbox *outbox, const Hold *hold, const OutboxMessage *message);

/* Bytes that it holds. */
static inline size_t outbox_size(const Outbox *outbox)
{
    return outbox->size;
}

/* Unlike a size of 0, this means too that no delivery is under way. */
bool outbox_is_empty(Outbox *outbox);

/* Drops what it holds, and all that it is sent from now on. */
void outbox_close(Outbox *outbox);
