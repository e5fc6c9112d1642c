/* Unpredictable bytes from the operating system, for keys and ids. Not for the simulation. */
#pragma once
#include <stddef.h>

/* Ends the process if the system has none. */
void random_bytes(void *out, size_t size);
