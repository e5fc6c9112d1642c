/* Stops Lua that runs too long.
 *
 * A count hook would double the cost of every loop. Instead a timer on each thread's own processor
 * time sends it a signal, whose handler sets the hook only once a budget is spent. Processor time,
 * so that a busy or suspended machine does not get a correct script stopped. The library has no
 * signals, and implements this in sim/instruction_count.c. */
#pragma once
#include <lua.h>

#include "base/limits.h"
#include "os/cpu_timer.h"

/* The time allowed for one call into Lua, on its caller's stack. They nest, and an outer one pays
 * for the inner ones that ended in time. */
typedef struct TimeBudget TimeBudget;
struct TimeBudget {
    lua_State *lua;
    const Limits *limits;
    ResourceLimit limit;
    TimeBudget *outer;
    SignalSafeInt spent;  /* milliseconds */
    SignalSafeInt is_due; /* to be looked at */
    int samples;
    bool stopped, is_raised;
};

/* The members up to `limit` are given. No Lua error may pass between these two. */
void budget_begin(TimeBudget *budget);
void budget_end(TimeBudget *budget);

/* Ends the budget's code with an error that it cannot catch, from its next instruction on. */
void budget_stop(TimeBudget *budget);

/* For C that may loop long without calling Lua: raises that error if it is due. */
void watchdog_poll(lua_State *lua);
bool watchdog_is_stopping(void);

/* The same, after work like that of `steps` instructions of Lua. */
void watchdog_count(lua_State *lua, int steps);

/* Moves the time spent so far to the outer budget, if there is one. For the daemon's own work while
 * a world loads or starts. */
void watchdog_charge_outer(void);
