#include "script/watchdog.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "script/interpreter.h"

enum { PERIOD_MILLISECONDS = 10 };

/* Code is stopped only once it was seen running in this many periods. One long pause, such as a
 * collection of a large world's garbage, is not its fault. */
enum { SIGHTINGS = 3 };

/* Only newer C libraries give this member its documented name. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static _Thread_local TimeBudget *volatile innermost;
static _Thread_local timer_t timer;
static _Thread_local bool has_timer;
static pthread_key_t timer_key;

static void on_hook(lua_State *lua, lua_Debug *where)
{
    (void)where;
    watchdog_poll(lua);
    lua_sethook(lua, NULL, 0, 0);
}

/* A loop in C that calls only C functions counts no instructions, hence the hook on calls. */
static void set_hook(const TimeBudget *watch)
{
    lua_sethook(watch->lua, on_hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
}

/* The hook now stays, so the error is raised again wherever it is caught. */
void watch_stop(TimeBudget *watch)
{
    watch->stopped = true;
    set_hook(watch);
}

static void add_time(TimeBudget *watch, int milliseconds)
{
    watch->spent = MIN(watch->spent + milliseconds, INT32_MAX / 2);
}

static int64_t time_left(const TimeBudget *watch)
{
    return watch->limits->of[watch->limit] - watch->spent;
}

static void hand_time_out(TimeBudget *watch)
{
    if (!watch->outer || !watch->spent)
        return;
    add_time(watch->outer, watch->spent);
    watch->spent = watch->sightings = 0;
    if (time_left(watch->outer) < 0)
        watch_stop(watch->outer);
}

/* Lua allows lua_sethook in a signal handler. Overruns are left out: they may be from before the
 * watch began. */
static void on_timer(int number)
{
    (void)number;
    TimeBudget *watch = innermost;
    if (!watch)
        return;
    add_time(watch, PERIOD_MILLISECONDS);
    if (time_left(watch) < (int64_t)(SIGHTINGS - 1) * PERIOD_MILLISECONDS) {
        watch->is_due = true;
        set_hook(watch);
    }
}

static void delete_timer(void *own)
{
    timer_delete(*(timer_t *)own);
}

static void install_handler(void)
{
    pthread_key_create(&timer_key, delete_timer);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
}

static void start_timer(Script *script)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    has_timer = true;
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGVTALRM);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event.sigev_notify_thread_id = gettid();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
        script_log(script, LOG_WARNING, "the system gives no timer, so no script can be stopped");
        return;
    }
    const struct timespec period = {.tv_nsec = PERIOD_MILLISECONDS * 1000000L};
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    pthread_setspecific(timer_key, &timer);
}

void watch_begin(TimeBudget *watch)
{
    if (!has_timer)
        start_timer(script_of(watch->lua));
    watch->outer = innermost;
    atomic_signal_fence(memory_order_seq_cst);
    innermost = watch;
}

static TimeBudget *stopped_watch(void)
{
    TimeBudget *watch = innermost;
    while (watch && !watch->stopped)
        watch = watch->outer;
    return watch;
}

void watch_end(TimeBudget *watch)
{
    innermost = watch->outer;
    if (!watch->stopped)
        hand_time_out(watch);
}

bool watchdog_is_stopping(void)
{
    return stopped_watch() != NULL;
}

void watchdog_poll(lua_State *lua)
{
    TimeBudget *watch = innermost;
    if (watch && watch->is_due) {
        watch->is_due = false;
        if (++watch->sightings >= SIGHTINGS && time_left(watch) < 0)
            watch_stop(watch);
    }
    watch = stopped_watch();
    if (!watch)
        return;
    /* By the time it is raised again, the place may have been left. */
    Error *message = &script_of(lua)->last_stop;
    if (!watch->is_raised) {
        limit_fail(watch->limits, watch->limit, message);
        error_prepend(message, "%sstopped: ", script_push_place(lua));
    }
    watch->is_raised = true;
    lua_pushstring(lua, message->message);
    lua_error(lua);
}

void watchdog_excuse(void)
{
    if (innermost)
        hand_time_out(innermost);
}
