#include "os/signals.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *_Atomic exit_message;

void signals_ignore_failed_writes(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void signals_block_termination(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
}

void signals_run_blocked(void (*task)(void *context), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    task(context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void on_alarm(int number)
{
    (void)number;
    const char *message = exit_message;
    bool is_read = poll(&(struct pollfd){STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0;
    ssize_t written = is_read ? write(STDERR_FILENO, message, strlen(message)) : 0;
    (void)written;
    _exit(EXIT_FAILURE);
}

void exit_timer_start(unsigned seconds, const char *message)
{
    exit_message = message;
    signal(SIGALRM, on_alarm);
    alarm(seconds);
}

void exit_timer_cancel(void)
{
    alarm(0);
}
