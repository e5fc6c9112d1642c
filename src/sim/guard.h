/* What surrounds each call of the library: the default environment, the handle's own heap, and a
 * way out for when memory runs out or an assertion fails. See sim/c_library.c. */
#pragma once
#include <animd/sim.h>
#include <setjmp.h>

#include "base/error.h"
#include "sim/environment.h"
#include "sim/heap.h"

typedef struct {
    Heap heap;
    jmp_buf escape;
    HostEnvironment host;
    AnimdSimStatus failure; /* that has ended the handle's use */
    Error error;
} Guard;

/* The one that this thread is inside. NULL in the host's code, which includes its callbacks. */
Guard *guard_current(void);

void guard_enter(Guard *guard);
void guard_leave(Guard *guard);

/* Jumps to the current guard's `escape`. Its `error` has been set. */
_Noreturn void guard_escape(AnimdSimStatus failure);
