#include "script/disabled_callbacks.h"

#include <assert.h>

#include "script/interpreter.h"

void script_recount_calls(Script *script)
{
    script->calls = 0;
    script->tick_times.count = 0;
}

const DisabledCallback *script_stops(const Script *script, int *count)
{
    *count = script->stops.count;
    return script->stops.items;
}

void script_forget_stops(Script *script, int count)
{
    assert(count >= 0);
    for (int i = 0; i < script->stops.count; i++)
        buffer_free(&script->stops.items[i].state);
    script->stops.count = MIN(count, script->stops.count);
}

void script_expect_stop(Script *script, DisabledCallback stop)
{
    LIST_PUSH(script->expected_stops, stop);
}

void script_keep_stopped(Script *script, FunctionId function)
{
    LIST_PUSH(script->stops, (DisabledCallback){.function = function});
}
