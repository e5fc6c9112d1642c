/* Sends a client's requests to a fleet, and repeats them until they are answered. */
#pragma once
#include "fleet/link.h"

/* Sends one request to its subject, and waits for the reply. While its world is moving between
 * daemons NATS answers "no responders", and it is retried. A failure becomes an error reply. `term`
 * is set to that of the daemon that answered, or 0. `tag` is all zeroes at first, and is kept from
 * call to call. */
void fleet_client_call(NatsLink *link, RequestTag *tag, Bytes request, Buffer *reply,
                       uint64_t *term);

/* Sends a `subscribe` for a world without waiting. Any reply goes to `inbox`. */
void fleet_client_send(NatsLink *link, const char *world, Bytes request, const char *inbox);
