/* A fleet is a set of daemons that share worlds through NATS: see docs/scaling.md. */
#pragma once
#include "fleet/subjects.h"
#include "net/extension.h"

#define FLEET_DISABLED_MESSAGE                                                                     \
    "this animd was built without NATS; install libnats-dev, and build it again"

typedef struct {
    FleetAddress address;
    double lease, save_interval; /* seconds */
    long replicas;
} FleetSettings;

/* Makes the daemon a node of a fleet. It joins in the background, whenever NATS can be reached.
 * Returns NULL and sets `err` if the settings cannot work, or the build has no libnats. */
Extension *fleet_new(const FleetSettings *settings, Error *err);
