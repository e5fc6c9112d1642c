/* Params, and the values that are read from them.
 *
 * An actor keeps its numbers in an array of doubles, its *cells*. A param takes one to three, and
 * each Lua function that gives a number has one for its last result, so that a pose depends on the
 * actor's state alone. */
#pragma once
#include "base/names.h"

/* A time this close to an end, an event or an edge has reached it. */
#define TIME_TOLERANCE 1e-5

/* Numbers from outside stay within this, so that sums and squares of them fit a float. */
#define MAX_NUMBER 1e15

/* Script functions are known by number; 0 is none. */
typedef int FunctionId;

typedef struct {
    int cell; /* -1 for a constant */
    FunctionId function;
    double constant;
    double beyond; /* if not 0: gives 1 until the cell passes this, and from there on their ratio */
} Value;

static inline double value_get(const Value *value, const double *cells)
{
    if (value->cell < 0)
        return value->constant;
    double number = cells[value->cell];
    return value->beyond == 0 ? number : number > value->beyond ? number / value->beyond : 1;
}

typedef enum { PARAM_FLOAT, PARAM_INT, PARAM_BOOL, PARAM_VEC3, PARAM_TRIGGER } ParamKind;

typedef struct {
    ParamKind kind;
    /* The first cell holds the value. A float's second holds the target it is smoothed toward. A
     * trigger's first is 1 while it is live, and the next two are as TRIGGER_* says. */
    int cell;
    double initial[3];
    double min, max;
    double smooth; /* a float's time constant in seconds, or 0 */
    double buffer; /* seconds that a trigger waits to be used */
    /* Derived from those two and the tick rate. */
    double kept_per_tick, lifetime_ticks;
} Param;

enum { TRIGGER_TICKS_LEFT = 1, TRIGGER_JUST_FIRED = 2 };

typedef enum { GIVEN_NUMBER, GIVEN_BOOL, GIVEN_VECTOR, GIVEN_OTHER } GivenKind;

/* A value from Lua or the protocol, not yet checked. */
typedef struct {
    GivenKind kind;
    double numbers[3];
} ParamValue;

typedef struct {
    int param;
    ParamValue value;
} ParamWrite;

const char *param_kind_name(ParamKind kind);
void param_prepare(Param *param, double tick_rate);
void param_reset(const Param *param, double *cells);

bool param_check(const Param *param, const char *name, const ParamValue *value, Error *err);

/* `value` has passed param_check. With `at_once`, a smoothed param jumps to it. */
void param_write(const Param *param, double *cells, const ParamValue *value, bool at_once);

/* One tick of smoothing. */
void param_approach(const Param *param, double *cells, double time_scale);

/* Around the choice of transitions: shows a trigger that has been fired, and then consumes it or
 * ages it. trigger_age returns whether it expired unused. */
void trigger_show(const Param *trigger, double *cells);
bool trigger_age(const Param *trigger, double *cells, bool consumed, double time_scale);

/* Shows one that was fired during this tick's transitions. Unless trigger_show follows, the next
 * tick still gets it afresh. */
void trigger_show_early(const Param *trigger, double *cells);
