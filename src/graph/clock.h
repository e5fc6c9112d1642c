/* The clock of a sync group: its phase and rate. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    /* 0 to 1. A loop may be slightly outside, having reached its end within the tolerance; keeping
     * that excess is what stops it from drifting. */
    double phase;
    double step;        /* the last tick's advance, in cycles */
    double rate;        /* cycles a second, at the present weights and speeds */
    double length;      /* seconds of clip in a cycle; 0 if there is nothing to play */
    int32_t wraps;      /* loop ends that the last tick reached */
    int32_t heaviest;   /* the leaf with most weight, or -1 */
    int32_t event_leaf; /* the leaf whose events are being fired, or one of EVENT_LEAF_* */
    int32_t direction;  /* that those events were armed for: 1 or -1 */
} Clock;

enum { EVENT_LEAF_NONE = -1, EVENT_LEAF_ON_ENTRY = -2 };

/* TIME_TOLERANCE as a part of the cycle. */
double clock_tolerance(const Clock *clock);

void clock_move_anywhere(Clock *clock, bool loop, double step);

static inline void clock_move(Clock *clock, bool loop, double step)
{
    /* No tolerance reaches this far from the end. */
    const double clear_of_end = 0.98;
    double phase = clock->phase + step;
    if (!(step > 0 && phase < clear_of_end)) {
        clock_move_anywhere(clock, loop, step);
        return;
    }
    clock->wraps = 0;
    clock->step = loop ? step : phase - clock->phase;
    clock->phase = phase;
}

/* The phase, within 0 to 1. */
double clock_phase(const Clock *clock);

/* Whether it has finished, has just wrapped, or will within `lead` seconds at its present rate. */
bool clock_at_end(const Clock *clock, bool loop, double lead);

/* Whether the last tick's sweep touched [from, to), which wraps if `to` is the smaller. */
bool clock_in_window(const Clock *clock, bool loop, double from, double to);

/* The step that brings a looping clock to `target`, a phase which has just moved by `pace`. It
 * gains at most `catch_up` cycles on it, and never runs against the pace. */
double clock_chase(const Clock *clock, double target, double pace, double catch_up);
