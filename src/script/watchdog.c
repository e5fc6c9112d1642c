#include "script/watchdog.h"

#include <assert.h>
#include <stdatomic.h>

#include "script/errors.h"
#include "script/interpreter.h"

enum { PERIOD_MILLISECONDS = 10 };

/* Code is stopped only once it was seen running in this many periods. One long pause, such as a
 * collection of a large world's garbage, is not its fault. */
enum { MIN_SAMPLES = 3 };

static _Thread_local TimeBudget *volatile innermost;
static _Thread_local bool has_timer;

static void on_hook(lua_State *lua, lua_Debug *where)
{
    (void)where;
    watchdog_poll(lua);
    lua_sethook(lua, NULL, 0, 0);
}

/* A loop in C that calls only C functions counts no instructions, hence the hook on calls. */
static void set_hook(const TimeBudget *budget)
{
    lua_sethook(budget->lua, on_hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
}

/* The hook now stays, so the error is raised again wherever it is caught. */
void budget_stop(TimeBudget *budget)
{
    budget->stopped = true;
    set_hook(budget);
}

static void add_time(TimeBudget *budget, int milliseconds)
{
    budget->spent = MIN(budget->spent + milliseconds, INT32_MAX / 2);
}

static int64_t time_left(const TimeBudget *budget)
{
    return budget->limits->of[budget->limit] - budget->spent;
}

static void charge_outer(TimeBudget *budget)
{
    if (!budget->outer || !budget->spent)
        return;
    add_time(budget->outer, budget->spent);
    budget->spent = budget->samples = 0;
    if (time_left(budget->outer) < 0)
        budget_stop(budget->outer);
}

/* Lua allows lua_sethook in a signal handler. Overruns are left out: they may be from before the
 * budget began. */
static void on_timer(int number)
{
    (void)number;
    TimeBudget *budget = innermost;
    if (!budget)
        return;
    add_time(budget, PERIOD_MILLISECONDS);
    if (time_left(budget) < (int64_t)(MIN_SAMPLES - 1) * PERIOD_MILLISECONDS) {
        budget->is_due = true;
        set_hook(budget);
    }
}

static void start_timer(Script *script)
{
    has_timer = true;
    if (!cpu_timer_start(PERIOD_MILLISECONDS, on_timer))
        script_log(script, LOG_WARNING, "the system gives no timer, so no script can be stopped");
}

void budget_begin(TimeBudget *budget)
{
    if (!has_timer)
        start_timer(script_of(budget->lua));
    budget->outer = innermost;
    atomic_signal_fence(memory_order_seq_cst);
    innermost = budget;
}

static TimeBudget *stopped_budget(void)
{
    TimeBudget *budget = innermost;
    while (budget && !budget->stopped)
        budget = budget->outer;
    return budget;
}

void budget_end(TimeBudget *budget)
{
    assert(budget == innermost);
    innermost = budget->outer;
    if (!budget->stopped)
        charge_outer(budget);
}

bool watchdog_is_stopping(void)
{
    return stopped_budget() != NULL;
}

void watchdog_poll(lua_State *lua)
{
    TimeBudget *budget = innermost;
    if (budget && budget->is_due) {
        budget->is_due = false;
        if (++budget->samples >= MIN_SAMPLES && time_left(budget) < 0)
            budget_stop(budget);
    }
    budget = stopped_budget();
    if (!budget)
        return;
    /* By the time it is raised again, the place may have been left. */
    Error *message = &script_of(lua)->last_stop;
    if (!budget->is_raised) {
        limit_fail(budget->limits, budget->limit, message);
        error_prepend(message, "%sstopped: ", script_push_place(lua));
    }
    budget->is_raised = true;
    lua_pushstring(lua, message->message);
    lua_error(lua);
}

void watchdog_count(lua_State *lua, int steps)
{
    (void)steps;
    watchdog_poll(lua);
}

void watchdog_charge_outer(void)
{
    if (innermost)
        charge_outer(innermost);
}
