/* The C client's transport for nats:// and tls:// addresses. It shows a fleet as one daemon. */
#pragma once
#include <animd_transport.h>

#include "fleet/subjects.h"

/* Returns NULL on failure, and always in a build without libnats. It sends only text messages and
 * carries one subscription. Its `wait` blocks until a request is answered, whatever the timeout.
 * Freeing it shuts libnats down, so a process can have only one. */
Transport *fleet_transport_open(const FleetAddress *address, Error *err);
