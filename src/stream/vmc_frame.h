/* Writes an actor's pose as the messages of the Virtual Motion Capture protocol. */
#pragma once
#include "stream/osc.h"
#include "world/world.h"

/* The actor's character has a VMC skeleton. With NULL, it says that no model is loaded. */
void vmc_write_frame(OscWriter *writer, const World *world, const Actor *actor, Arena *scratch);
