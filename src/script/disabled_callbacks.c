#include "script/disabled_callbacks.h"

#include <assert.h>

#include "script/interpreter.h"

void script_recount_calls(Script *script)
{
    script->calls = 0;
}

const DisabledCallback *script_stops(const Script *script, int *count)
{
    *count = script->stops.count;
    return script->stops.items;
}

void script_forget_stops(Script *script, int count)
{
    assert(count >= 0);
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
