/* The bodies of /metrics and /health, for the loop thread. Neither takes a world's lock, so both
 * answer while a world is busy. */
#pragma once
#include "net/connection.h"

typedef struct {
    const char *name, *type, *help;
} Metric;

/* Writes a metric that has no labels. */
void metrics_add(Buffer *out, Metric metric, double value);

/* In Prometheus's text format. */
void metrics_write(ConnectionSet *connections, Buffer *out);

/* "ok", "behind" while a world is more than a second late, or "stopping". */
const char *metrics_health(ConnectionSet *connections);
