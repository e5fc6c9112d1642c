/* Stands in for the rest of this folder in a build without libnats. */
#include "fleet/fleet.h"

static const char REASON[] =
    "this animd was built without NATS; install libnats-dev, and build it again";

Extension *fleet_new(const FleetSettings *settings, Error *err)
{
    (void)settings;
    error_format(err, "%s", REASON);
    return NULL;
}

bool fleet_bridge(const FleetAddress *address, MeetingConnect *connect, void *context, Error *err)
{
    (void)address, (void)connect, (void)context;
    return FAIL(err, "%s", REASON);
}
