/* Stands in for the rest of this folder in a build without libnats. */
#include "fleet/fleet.h"

Extension *fleet_new(const FleetSettings *settings, Error *err)
{
    (void)settings;
    error_format(err, FLEET_DISABLED_MESSAGE);
    return NULL;
}
