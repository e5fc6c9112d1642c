#include "graph/params.h"

#include <math.h>

#include "base/memory.h"
#include "math/exact.h"

const char *param_kind_name(ParamKind kind)
{
    static const char *const names[] = {"float", "int", "bool", "vec3", "trigger"};
    return names[kind];
}

void param_prepare(Param *param, double tick_rate)
{
    param->kept_per_tick = param->smooth > 0 ? exact_exp(-1 / (tick_rate * param->smooth)) : 0;
    param->lifetime_ticks = 1 + floor((param->buffer + TIME_TOLERANCE) * tick_rate);
}

void param_reset(const Param *param, double *cells)
{
    ParamValue initial = {.numbers = {param->initial[0], param->initial[1], param->initial[2]}};
    param_write(param, cells, &initial, true);
}

bool param_check(const Param *param, const char *name, const ParamValue *value, Error *err)
{
    static const struct {
        GivenKind kind;
        const char *text;
    } needs[] = {
        [PARAM_FLOAT] = {GIVEN_NUMBER, "a number"},
        [PARAM_INT] = {GIVEN_NUMBER, "a whole number"},
        [PARAM_BOOL] = {GIVEN_BOOL, "true or false"},
        [PARAM_VEC3] = {GIVEN_VECTOR, "a vector of three numbers"},
        [PARAM_TRIGGER] = {GIVEN_BOOL, "true, to fire it, or false"},
    };
    const double *numbers = value->numbers;
    for (int i = 0; i < 3; i++) {
        if (!(fabs(numbers[i]) <= MAX_NUMBER))
            return FAIL(err, "param '%s' needs a finite number, within 1e15 of 0", name);
    }
    if (value->kind != needs[param->kind].kind ||
        (param->kind == PARAM_INT && numbers[0] != floor(numbers[0])))
        return FAIL(err, "%s param '%s' needs %s", param_kind_name(param->kind), name,
                    needs[param->kind].text);
    return true;
}

void param_write(const Param *param, double *cells, const ParamValue *value, bool at_once)
{
    double *cell = cells + param->cell, number = value->numbers[0];
    switch (param->kind) {
    case PARAM_FLOAT:
        cell[1] = CLAMP(number, param->min, param->max);
        if (at_once || param->smooth == 0)
            cell[0] = cell[1];
        break;
    case PARAM_INT:
    case PARAM_BOOL:
        cell[0] = CLAMP(number, param->min, param->max);
        break;
    case PARAM_VEC3:
        for (int i = 0; i < 3; i++)
            cell[i] = value->numbers[i];
        break;
    case PARAM_TRIGGER:
        cell[0] = cell[TRIGGER_JUST_FIRED] = number;
        cell[TRIGGER_TICKS_LEFT] *= number;
        break;
    }
}

void param_approach(const Param *param, double *cells, double time_scale)
{
    double *cell = cells + param->cell;
    double kept = param->kept_per_tick, gap = cell[0] - cell[1];
    if (gap == 0)
        return;
    gap *= time_scale == 1 ? kept : exact_pow(kept, time_scale);
    /* It must arrive, or a clip of next to no weight would be sampled for ever. */
    cell[0] = fabs(gap) < 1e-6 ? cell[1] : cell[1] + gap;
}

void trigger_show_early(const Param *trigger, double *cells)
{
    double *cell = cells + trigger->cell;
    if (cell[TRIGGER_JUST_FIRED] != 0)
        cell[TRIGGER_TICKS_LEFT] = trigger->lifetime_ticks;
}

void trigger_show(const Param *trigger, double *cells)
{
    trigger_show_early(trigger, cells);
    cells[trigger->cell + TRIGGER_JUST_FIRED] = 0;
}

bool trigger_age(const Param *trigger, double *cells, bool consumed, double time_scale)
{
    double *cell = cells + trigger->cell;
    if (cell[TRIGGER_TICKS_LEFT] == 0)
        return false;
    cell[TRIGGER_TICKS_LEFT] = consumed ? 0 : MAX(cell[TRIGGER_TICKS_LEFT] - time_scale, 0);
    cell[0] = cell[TRIGGER_TICKS_LEFT] > 0 || cell[TRIGGER_JUST_FIRED] != 0;
    return !consumed && cell[0] == 0;
}
