/* Wakes one thread at a time that others can move without waking it, as a condition's cannot be. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int descriptor;
} Alarm;

bool alarm_open(Alarm *alarm);
void alarm_close(Alarm alarm);

/* `at` is on clock_now's clock, and UINT64_MAX is never. */
void alarm_set(Alarm alarm, uint64_t at);

/* May return early. */
void alarm_wait(Alarm alarm);
