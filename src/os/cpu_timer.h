/* A periodic signal to a thread, by the processor time that the thread itself has used. */
#pragma once
#include <signal.h>
#include <stdbool.h>

/* What the handler may share with the code that it interrupts. */
typedef volatile sig_atomic_t SignalSafeInt;

/* Starts the calling thread's timer, which lasts as long as the thread; call it once in each. The
 * process has one `handler`, so all must pass the same. False if the system gives no timer. */
bool cpu_timer_start(int period_milliseconds, void (*handler)(int signal_number));
