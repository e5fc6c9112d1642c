/* A client's requests to a fleet. */
#pragma once
#include "fleet/link.h"

/* Sends one request to the subject that it belongs on, and waits for the reply. While its world is
 * between daemons, NATS says that nobody got it, and it is sent again. A failure becomes an error
 * reply. `term` is set to that of the daemon that answered, or 0. */
void fleet_client_call(NatsLink *link, Bytes request, Buffer *reply, uint64_t *term);

/* Sends a request about a world, and has any reply go to `inbox`. */
void fleet_client_send(NatsLink *link, const char *world, Bytes request, const char *inbox);
