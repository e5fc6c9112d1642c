#include "os/cpu_timer.h"

#include <assert.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

/* Only newer C libraries give this member its documented name. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static _Thread_local timer_t timer;
static pthread_key_t timer_key; /* libuv's keys have no destructor */

static void delete_timer(void *own)
{
    timer_delete(*(timer_t *)own);
}

static void create_key(void)
{
    pthread_key_create(&timer_key, delete_timer);
}

bool cpu_timer_start(int period_milliseconds, void (*handler)(int signal_number))
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, create_key);
    assert(!pthread_getspecific(timer_key));
    assert(period_milliseconds > 0 && period_milliseconds < 1000);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGVTALRM);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event.sigev_notify_thread_id = gettid();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    const struct timespec period = {.tv_nsec = period_milliseconds * 1000000L};
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    pthread_setspecific(timer_key, &timer);
    return true;
}
