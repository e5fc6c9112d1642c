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
    Error error; /* what the server first complained of, in a caller's link */
    atomic_int has_error;
} NatsLink;

typedef enum { LINK_CLIENT, LINK_TRAFFIC, LINK_STORE } LinkUse;

/* Checks the credentials' files, which the environment names, without connecting. */
bool link_check_settings(const FleetAddress *address, Error *err);

/* Once open, it reconnects by itself. `address` must outlive it. */
bool link_open(NatsLink *link, const FleetAddress *address, LinkUse use, Error *err);
bool link_is_up(const NatsLink *link);

/* Ends the callbacks of every link, and libnats' threads. */
void links_close(NatsLink *const *links, int count);

/* True for NATS_OK. Otherwise it sets `err`. */
bool link_succeeded(natsStatus status, Error *err);

/* The most that one message should carry, beside its headers. */
size_t link_max_payload(const NatsLink *link);

/* Where a message goes, and its headers. One that would be 0 is left out. */
typedef struct {
    const char *subject, *reply;
    uint64_t term, frames, events;
} MessageHeaders;

natsMsg *message_new(const MessageHeaders *headers, Bytes body);

/* In parts, if it is too long for one message. */
bool link_publish(NatsLink *link, const MessageHeaders *headers, Bytes body);

Bytes message_body(const natsMsg *message);

/* A header's value, or 0. */
uint64_t message_number(natsMsg *message, const char *header);

/* Where a request's reply should go, or NULL. Only an inbox will do, or a caller could have the
 * daemon publish where the caller itself may not. */
const char *message_inbox(const natsMsg *request);

/* Joins parts. All zeroes at first; free `whole`. */
typedef struct {
    Buffer whole;
    uint32_t parts;
} Reassembler;

/* Returns true when `whole` is a whole message. One that lacks a part is dropped. */
bool reassembler_add(Reassembler *reassembler, natsMsg *message);
