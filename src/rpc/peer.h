/* The other end of a connection, as the server lends it to methods and streams. Any thread may use
 * it, and it stays valid, though it may close, while a reference is held. */
#pragma once
#include "base/buffer.h"

typedef struct Peer Peer;

typedef enum { MESSAGE_TEXT, MESSAGE_BINARY } MessageKind;

struct Peer {
    /* Queues a copy of one message, `head` followed by `body`, and adds the transport's framing.
     * A peer that is far too far behind is disconnected. */
    void (*send)(Peer *peer, MessageKind kind, Bytes head, Bytes body);
    /* Bytes that are queued and not yet with the operating system. */
    size_t (*backlog)(Peer *peer);
    bool (*is_closed)(Peer *peer);
    void (*retain)(Peer *peer);
    void (*release)(Peer *peer);
    /* Only the peer's own requests use this, and they run one at a time. */
    uint32_t last_subscription;
};
