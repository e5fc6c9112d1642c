#include "graph/clock.h"

#include <math.h>

#include "base/memory.h"
#include "graph/params.h"

/* Bounds the events and root motion of one tick, whatever the speed. */
static const double MAX_CYCLES_A_TICK = 256;

double clock_tolerance(const Clock *clock)
{
    return TIME_TOLERANCE / MAX(clock->length, 100 * TIME_TOLERANCE);
}

static void move_once(Clock *clock, double step, double tolerance)
{
    double phase = clock->phase + step;
    if (step > 0 && phase >= 1 - tolerance)
        phase = 1;
    else if (step < 0 && phase <= tolerance)
        phase = 0;
    clock->step = phase - clock->phase;
    clock->phase = phase;
}

static void move_looping(Clock *clock, double step, double tolerance)
{
    /* 0 and 1 are one place, and setting out from it crosses nothing. */
    if (step > 0 && clock->phase >= 1 - tolerance)
        clock->phase -= 1;
    else if (step < 0 && clock->phase <= tolerance)
        clock->phase += 1;
    clock->step = CLAMP(step, -MAX_CYCLES_A_TICK, MAX_CYCLES_A_TICK);
    clock->phase += clock->step;
    double covered = step > 0 ? clock->phase : 1 - clock->phase;
    if (step != 0 && covered + tolerance >= 1) {
        clock->wraps = (int32_t)(covered + tolerance);
        clock->phase -= step > 0 ? clock->wraps : -clock->wraps;
    }
}

void clock_move_anywhere(Clock *clock, bool loop, double step)
{
    clock->wraps = 0;
    if (loop)
        move_looping(clock, step, clock_tolerance(clock));
    else
        move_once(clock, step, clock_tolerance(clock));
}

double clock_phase(const Clock *clock)
{
    return CLAMP(clock->phase, 0, 1);
}

bool clock_at_end(const Clock *clock, bool loop, double lead)
{
    if (clock->length == 0 || clock->wraps > 0)
        return true;
    double left = clock->rate < 0 ? clock->phase : 1 - clock->phase;
    if (loop && left <= clock_tolerance(clock))
        left += 1;
    return left <= lead * fabs(clock->rate) + clock_tolerance(clock);
}

bool clock_in_window(const Clock *clock, bool loop, double from, double to)
{
    double tolerance = clock_tolerance(clock), before = clock->phase - clock->step;
    double low = MIN(before, clock->phase) + tolerance,
           high = MAX(before, clock->phase) + tolerance;
    if (!loop && to == 1 && (high >= 1 || clock->length == 0))
        return true;
    /* The last repeat of the window that has opened by `high`. */
    double repeat = floor(high - from);
    if (!loop)
        repeat = MIN(repeat, 0);
    return low < repeat + (to < from ? to + 1 : to);
}

double clock_chase(const Clock *clock, double target, double pace, double catch_up)
{
    double direction = pace < 0 ? -1 : 1, speed = fabs(pace);
    double gap = direction * (target - (clock->phase + pace));
    gap -= floor(gap + 0.5);
    /* When ahead, wait if that is no slower than gaining half a cycle; else go the long way. */
    if (gap < -1e-6 && -gap * catch_up > 0.5 * speed)
        gap += 1;
    return direction * (speed + CLAMP(gap, -MIN(speed, catch_up), catch_up));
}
