/* Keeps what clients send from using up a script's memory, which would get its callbacks stopped.
 */
#pragma once
#include "world/script_hooks.h"

/* The hook admit_memory. */
bool vars_memory_admit(void *script, MemoryClaim *claim, Error *err);
