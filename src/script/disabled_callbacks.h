/* Callbacks that are disabled because they exceeded their time or memory. When that happens depends
 * on the machine, so a recording keeps each stop and a replay has it happen again. */
#pragma once
#include "script/script_types.h"

/* Starts a change of the world, with no calls counted and no time spent. */
void script_recount_calls(Script *script);

/* The callbacks that are disabled, in the order in which they were stopped. */
const DisabledCallback *script_stops(const Script *script, int *count);

/* Enables all but the first `count` of those again. */
void script_forget_stops(Script *script, int count);

/* Has that call stop after as many writes. Takes ownership of its state. */
void script_expect_stop(Script *script, DisabledCallback stop);

/* Disables the function, as an earlier run of the script had. */
void script_keep_stopped(Script *script, FunctionId function);
