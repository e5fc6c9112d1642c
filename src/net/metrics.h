/* What the daemon says of itself. Neither waits for a world, so both answer while one is busy. */
#pragma once
#include "net/connection.h"

typedef struct {
    const char *name, *type, *help;
} Metric;

/* Writes one that has no labels. */
void metrics_add(Buffer *out, Metric metric, double value);

/* In Prometheus's text format. */
void metrics_write(ConnectionSet *connections, Buffer *out);

/* "ok", "behind" while a world is more than a second late, or "stopping". */
const char *metrics_health(ConnectionSet *connections);
