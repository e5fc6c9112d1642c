/* A further way into the daemon, with threads of its own, such as a fleet's. */
#pragma once
#include "net/connection.h"

typedef struct Extension Extension;
struct Extension {
    /* Once the daemon listens. */
    bool (*start)(Extension *extension, ConnectionSet *connections, Error *err);
    /* On the loop thread, in Prometheus's format. */
    void (*write_metrics)(Extension *extension, Buffer *out);
    /* At shutdown, while the worlds still run. Returns whether all of its own are safe. */
    bool (*leave)(Extension *extension);
    /* After the pool has finished, or without a start. */
    void (*free)(Extension *extension);
};
