/* A client's subscription to a world of a fleet. It passes on only what a socket would have
 * carried: no frame after a gap until a key frame, every event once and in order, and nothing from
 * a daemon that has lost the world. */
#pragma once
#include <animd_transport.h>

#include "fleet/queue.h"
#include "io/json_read.h"
#include "wire/frame.h"

typedef struct {
    NatsLink *link;
    NatsQueue *queue;     /* which must outlive the link */
    Transport *transport; /* that messages are delivered to */

    Buffer request;
    cJSON *parsed;
    const char *world;
    NatsSubject inbox, subject;
    natsSubscription *replies, *frames, *events;
    Reassembler reassembler;
    uint64_t term, event_term, last_event;
    bool in_sync;
    FrameHeader shown; /* of the last frame that was passed on */
    uint32_t sequence; /* of the next frame */
    uint64_t heard_at, asked_at;
} FleetSubscription;

/* Set the members up to `transport` first. Delivers the reply to `request`, which is a
 * `subscribe`. */
bool fleet_subscription_start(FleetSubscription *subscription, Bytes request);

/* Handles one message, waiting up to 20 ms for it. */
void fleet_subscription_poll(FleetSubscription *subscription);
void fleet_subscription_end(FleetSubscription *subscription);
