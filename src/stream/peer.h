/* A client's connection, as methods and streams see it. Any thread may use
 * it, and it stays valid, though it may close, while a reference is held. */
#pragma once
#include "base/limits.h"
#include "os/memory_budget.h"
#include "session/world_log.h"
#include "stream/access.h"
#include "stream/frame_source.h"
#include "stream/pacer.h"
#include "stream/traffic.h"

typedef struct Peer Peer;

/* The last is a JSON frame on its way through a connection's queues. */
typedef enum { MESSAGE_TEXT, MESSAGE_BINARY, MESSAGE_UNPRINTED } MessageKind;

/* What becomes of a message if the log that it waits for cannot be stored. */
typedef enum {
    HOLD_READ,   /* it is sent anyway */
    HOLD_CHANGE, /* a refusal is sent in its place */
    HOLD_EVENT,  /* it goes on waiting */
} HoldKind;

/* What must be durable before a message is sent. */
typedef struct {
    HoldKind kind;
    int count;
    const LogMark *marks;
    void (*refuse)(Bytes message, const Error *cause, Buffer *refusal); /* for HOLD_CHANGE */
} Hold;

struct Peer {
    /* Queues a copy of one message, `head` followed by `body`, and adds the transport's framing.
     * A peer that is far too far behind is disconnected. */
    void (*send)(Peer *peer, MessageKind kind, Bytes head, Bytes body);
    /* Bytes that are queued and not yet with the operating system, apart from `unprinted`. */
    size_t (*backlog)(Peer *peer);
    bool (*is_closed)(Peer *peer);
    void (*retain)(Peer *peer);
    void (*release)(Peer *peer);
    /* Gives it a role. ACCESS_NONE ends the connection, after the reply. */
    void (*admit)(Peer *peer, AccessRole role);
    Access *access;
    const Limits *limits;
    Traffic *traffic;
    /* Only the peer's own requests use these, and they run one at a time. */
    AccessRole role;
    uint32_t last_subscription;
    /* NULL for a connection. Where many share a peer, this answers `subscribe`. */
    bool (*broadcast)(Peer *peer, const FrameSettings *settings, bool frames, Buffer *result,
                      Error *err);
    /* As `send`, once the hold is over: see stream/outbox.h. NULL if nothing is held back. */
    void (*send_held)(Peer *peer, const Hold *hold, MessageKind kind, Bytes head, Bytes body);
    /* Both are NULL where many share a peer. */
    Pacer *pacer;
    Player *player;
    /* Sends `head` and then the frame, which it prints later. May be NULL. */
    void (*send_json)(Peer *peer, Bytes head, JsonFrame *frame);
    /* With that: roughly the bytes of those that wait to be printed. They are the daemon's delay
     * and not the reader's, so they hold back only further frames. */
    size_t (*unprinted)(Peer *peer);
    MemoryAccount *memory; /* may be NULL */
};

static inline void peer_send_held(Peer *peer, const Hold *hold, MessageKind kind, Bytes head,
                                  Bytes body)
{
    if (hold->count && peer->send_held)
        peer->send_held(peer, hold, kind, head, body);
    else
        peer->send(peer, kind, head, body);
}

/* NULL unless it has presented a view's token. */
static inline const Grant *peer_grant(const Peer *peer)
{
    return peer->player ? peer->player->grant : NULL;
}

/* Gives it the token's role. After a failure the connection ends. */
bool peer_present_token(Peer *peer, const char *token, Error *err);

/* A player may use only its view's world, and only while the view lasts. `world` may be NULL. */
bool peer_may_use(const Peer *peer, const char *world, Error *err);

/* Sends link.lag, when its pacer asks for that. */
void peer_report_lag(Peer *peer, double seconds);

/* `bytes` of backlog, or less in step with a limit on output that is below the usual 64 MiB. */
static inline size_t peer_scale_backlog(const Peer *peer, size_t bytes)
{
    size_t mebibytes = (size_t)(peer->limits->of[LIMIT_OUTPUT] >> 20);
    return mebibytes < 64 ? bytes / 64 * mebibytes : bytes;
}
