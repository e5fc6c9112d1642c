/* Many daemons on NATS: see docs/scaling.md. In a build without libnats, these only say so. */
#pragma once
#include "fleet/subjects.h"
#include "net/extension.h"
#include "net/meeting.h"

typedef struct {
    FleetAddress address;
    double lease, save_interval; /* seconds */
    long replicas;
} FleetSettings;

/* Makes a daemon a member. It joins in the background, whenever NATS can be reached. Returns NULL
 * and sets `err` if the settings cannot work. */
Extension *fleet_new(const FleetSettings *settings, Error *err);

/* Lets a client of the socket protocol use a fleet. Calls `connect` with the address of a private
 * socket, whose one client is served by a thread until it hangs up. */
bool fleet_bridge(const FleetAddress *address, MeetingConnect *connect, void *context, Error *err);
