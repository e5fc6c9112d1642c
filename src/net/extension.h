/* The interface of an optional subsystem that serves clients on threads of its own. The fleet is
 * the only one. */
#pragma once
#include "net/connection.h"

typedef struct Extension Extension;
struct Extension {
    /* Called once the daemon listens. */
    bool (*start)(Extension *extension, ConnectionSet *connections, Error *err);
    /* Called on the loop thread. Appends metrics in Prometheus's format. */
    void (*write_metrics)(Extension *extension, Buffer *out);
    /* Called at shutdown, while the worlds still run. Returns whether all of its worlds were
     * saved. */
    bool (*leave)(Extension *extension);
    /* Called after the pool has finished, or without `start`. */
    void (*free)(Extension *extension);
};
