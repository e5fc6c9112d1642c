#include "os/alarm.h"

#include <sys/timerfd.h>
#include <unistd.h>

enum { SECOND = 1000000000 };

bool alarm_open(Alarm *alarm)
{
    alarm->descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return alarm->descriptor >= 0;
}

void alarm_close(Alarm alarm)
{
    close(alarm.descriptor);
}

/* To the system a time of 0 is never, which is what one past UINT64_MAX comes to. */
void alarm_set(Alarm alarm, uint64_t at)
{
    struct itimerspec when = {.it_value = {(time_t)((at + 1) / SECOND), (long)((at + 1) % SECOND)}};
    timerfd_settime(alarm.descriptor, TFD_TIMER_ABSTIME, &when, NULL);
}

void alarm_wait(Alarm alarm)
{
    uint64_t expiries;
    ssize_t size = read(alarm.descriptor, &expiries, sizeof expiries);
    (void)size;
}
