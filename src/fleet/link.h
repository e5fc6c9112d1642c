/* A connection to NATS, and messages of any size over it. Calls that take a NatsLink may block. */
#pragma once
#include <nats/nats.h>
#include <stdatomic.h>

#include "fleet/subjects.h"

/* Headers. A term is the revision at which a daemon got the world, so a later owner's is higher. */
#define TERM_HEADER "Animd-Term"
#define PART_HEADER "Animd-Part"
#define FRAMES_HEADER "Animd-Frames"
#define EVENTS_HEADER "Animd-Events"

enum { NATS_TIMEOUT_MILLISECONDS = 2000 };

static const uint64_t MILLISECOND = 1000000;

typedef struct {
    natsConnection *connection;
    jsCtx *jetstream;
    const char *fleet;
    Error error; /* the server's first refusal, for LINK_CLIENT */
    atomic_int has_error;
    atomic_bool has_reconnected;
    _Atomic uint64_t patience; /* for how many nanoseconds fleet/jetstream.h retries a call */
} NatsLink;

typedef enum { LINK_CLIENT, LINK_TRAFFIC, LINK_STORE, LINK_LOG } LinkUse;

/* Checks the credentials' files, which the environment names, without connecting. */
bool link_check_settings(const FleetAddress *address, Error *err);

/* Once open, it reconnects by itself. `address` must outlive it. */
bool link_open(NatsLink *link, const FleetAddress *address, LinkUse use, Error *err);
bool link_is_up(const NatsLink *link);
bool link_has_several_servers(const NatsLink *link);

/* Ends the callbacks of every link, and libnats' threads. */
void links_close(NatsLink *const *links, int count);

/* True for NATS_OK. Otherwise it sets `err`. */
bool link_succeeded(natsStatus status, Error *err);

/* The most bytes that one message should carry, besides its headers. */
size_t link_max_payload(const NatsLink *link);

/* A message's subjects and headers. A header that is 0 is left out. */
typedef struct {
    const char *subject, *reply;
    uint64_t term, frames, events;
} MessageHeaders;

natsMsg *message_new(const MessageHeaders *headers, Bytes body);

/* Splits the body into parts if it is too long for one message. */
bool link_publish(NatsLink *link, const MessageHeaders *headers, Bytes body);

Bytes message_body(const natsMsg *message);

/* A header's value, or 0. */
uint64_t message_number(natsMsg *message, const char *header);

/* The subject for a request's reply, or NULL. Only an inbox is accepted, or a client could make the
 * daemon publish where the client itself may not. */
const char *message_inbox(const natsMsg *request);

/* Joins the parts of a split message. All zeroes at first; free `whole`. */
typedef struct {
    Buffer whole;
    uint32_t parts;
} Reassembler;

/* Returns true when `whole` is a complete message. One that lacks a part is dropped. */
bool reassembler_add(Reassembler *reassembler, natsMsg *message);
