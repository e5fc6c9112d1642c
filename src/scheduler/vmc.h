/* Sends actors of the world "main" over UDP, to the VMC (Virtual Motion Capture) receivers that the
 * operator names. */
#pragma once
#include "session/session.h"

enum { VMC_PORT = 39539, VMC_DEFAULT_RATE = 60 };

typedef struct Vmc Vmc;

/* Checks the form of a destination: [ACTOR@]HOST[:PORT]. */
bool vmc_check_destination(const char *text, Error *err);

/* Looks the hosts up, and opens a socket for each. NULL on failure. `rate` is in Hz. */
Vmc *vmc_open(const char *const *destinations, int count, int rate, Error *err);
void vmc_close(Vmc *vmc);

/* Call it with the world's lock held after each tick, and periodically while the world is `idle`,
 * so that a receiver that starts late still gets the pose. It never blocks. */
void vmc_send(const Session *session, bool idle);
