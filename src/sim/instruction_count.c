/* The library's script/watchdog.h. It has no signal to interrupt Lua with, so it counts
 * instructions, which also stops a script at the same place on every machine. A budget's `samples`
 * are the periods that it has used. */
#include <assert.h>
#include <inttypes.h>

#include "script/errors.h"
#include "script/interpreter.h"
#include "sim/handle.h"

enum { PERIOD = 1000, LOADING_FACTOR = 100 };

static void on_hook(lua_State *lua, lua_Debug *where);

/* A loop in C that calls only C functions counts no instructions, hence the hook on calls. */
static void set_hook(lua_State *lua, int period)
{
    lua_sethook(lua, period ? on_hook : NULL, LUA_MASKCOUNT | LUA_MASKCALL, period);
}

static int64_t allowed(const AnimdSim *sim, const TimeBudget *budget)
{
    int64_t most = sim->options.max_instructions;
    return budget->limit == LIMIT_LOAD_TIME ? most * LOADING_FACTOR : most;
}

static TimeBudget *stopped_budget(const AnimdSim *sim)
{
    TimeBudget *budget = sim->budget;
    while (budget && !budget->stopped)
        budget = budget->outer;
    return budget;
}

static void charge(const AnimdSim *sim, TimeBudget *budget, int periods)
{
    if (!budget || sim->options.max_instructions < 0)
        return;
    budget->samples = MIN(budget->samples + periods, INT32_MAX / 4);
    if ((int64_t)budget->samples * PERIOD > allowed(sim, budget))
        budget_stop(budget);
}

void watchdog_count(lua_State *lua, int steps)
{
    AnimdSim *sim = sim_current();
    sim->uncounted_instructions += steps;
    if (sim->uncounted_instructions >= PERIOD) {
        charge(sim, sim->budget, sim->uncounted_instructions / PERIOD);
        sim->uncounted_instructions %= PERIOD;
    }
    watchdog_poll(lua);
}

static void on_hook(lua_State *lua, lua_Debug *where)
{
    watchdog_count(lua, where->event == LUA_HOOKCOUNT ? lua_gethookcount(lua) : 1);
}

/* The error is then raised again wherever it is caught. */
void budget_stop(TimeBudget *budget)
{
    budget->stopped = true;
    set_hook(budget->lua, 1);
}

static void reset_hook(const AnimdSim *sim, lua_State *lua)
{
    set_hook(lua, sim->budget && sim->options.max_instructions > 0 ? PERIOD : 0);
}

void budget_begin(TimeBudget *budget)
{
    AnimdSim *sim = sim_current();
    budget->outer = sim->budget;
    sim->budget = budget;
    if (budget->outer)
        return;
    sim->uncounted_instructions = 0;
    reset_hook(sim, budget->lua);
}

void budget_end(TimeBudget *budget)
{
    AnimdSim *sim = sim_current();
    assert(budget == sim->budget);
    sim->budget = budget->outer;
    if (!budget->stopped)
        charge(sim, budget->outer, budget->samples);
    if (!budget->outer || (budget->stopped && !stopped_budget(sim)))
        reset_hook(sim, budget->lua);
}

bool watchdog_is_stopping(void)
{
    return stopped_budget(sim_current()) != NULL;
}

void watchdog_poll(lua_State *lua)
{
    const AnimdSim *sim = sim_current();
    TimeBudget *budget = stopped_budget(sim);
    if (!budget)
        return;
    /* By the time it is raised again, the place may have been left. */
    Error *message = &script_of(lua)->last_stop;
    if (!budget->is_raised)
        error_format(message,
                     "%sstopped: a script's code can run for at most %" PRId64
                     " instructions at a time (max_instructions)",
                     script_push_place(lua), allowed(sim, budget));
    budget->is_raised = true;
    lua_pushstring(lua, message->message);
    lua_error(lua);
}

void watchdog_charge_outer(void)
{
    const AnimdSim *sim = sim_current();
    TimeBudget *budget = sim->budget;
    if (!budget || !budget->outer)
        return;
    charge(sim, budget->outer, budget->samples);
    budget->samples = 0;
}
