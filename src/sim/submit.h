/* Gives a handle's world an input, however the host wrote it. */
#pragma once
#include "sim/handle.h"

/* Checks what a request's JSON would have ensured: that required arguments are there, texts are
 * UTF-8 and numbers are finite. A late input is resimulated at once. */
bool sim_submit(AnimdSim *sim, Input *input);
