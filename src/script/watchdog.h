/* Stops Lua that runs too long.
 *
 * A count hook would double the cost of every loop. Instead a timer on each thread's own processor
 * time sends it a signal, whose handler sets the hook only once a budget is spent. Processor time,
 * so that a busy or suspended machine does not get a sound script stopped. */
#pragma once
#include <lua.h>
#include <signal.h>

#include "base/limits.h"

/* One stretch of Lua, on its caller's stack. They nest, and an outer one pays for the inner ones
 * that ended in time. */
typedef struct TimeBudget TimeBudget;
struct TimeBudget {
    lua_State *lua;
    const Limits *limits;
    ResourceLimit limit;
    TimeBudget *outer;
    volatile sig_atomic_t spent;  /* milliseconds */
    volatile sig_atomic_t is_due; /* to be looked at */
    int sightings;
    bool stopped, is_raised;
};

/* The members up to `limit` are given. No Lua error may pass between these two. */
void watch_begin(TimeBudget *watch);
void watch_end(TimeBudget *watch);

/* Ends the watched code with an error that it cannot catch, from its next instruction on. */
void watch_stop(TimeBudget *watch);

/* For C that may loop long without calling Lua: raises that error if it is due. */
void watchdog_poll(lua_State *lua);
bool watchdog_is_stopping(void);

/* Moves the time spent so far to the outer watch, if there is one. For the daemon's own work while
 * a world loads or starts. */
void watchdog_excuse(void);
