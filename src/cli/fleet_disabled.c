/* Stands in for the other fleet_*.c files in a build without libnats. */
#include "cli/fleet_transport.h"
#include "fleet/fleet.h"

Transport *fleet_transport_open(const FleetAddress *address, Error *err)
{
    (void)address;
    error_format(err, FLEET_DISABLED_MESSAGE);
    return NULL;
}
