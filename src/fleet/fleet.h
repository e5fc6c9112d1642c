/* Many daemons on NATS: see docs/scaling.md. In a build without libnats, these only say so. */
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

/* Makes a daemon a member. It joins in the background, whenever NATS can be reached. Returns NULL
 * and sets `err` if the settings cannot work. */
Extension *fleet_new(const FleetSettings *settings, Error *err);
