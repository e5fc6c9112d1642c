/* The versions of the program and of its simulation. */
#pragma once

#define ANIMD_VERSION "0.1.0"

/* Raised by any change that can give the same script and inputs another hash. */
enum { SIMULATION_VERSION = 7 };
