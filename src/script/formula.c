#include "script/formula.h"

#include "math/exact.h"
#include "world/world.h"

/* A result that is out of range is left for the function itself to be blamed for. */
static bool give_results(const FormulaStep *step, const double *values, ScriptCall *call)
{
    int count = call->numbers ? GROUND_NUMBERS : 1;
    for (int i = 0; i < count; i++) {
        if (!(fabs(values[step->operands[i]]) <= MAX_NUMBER))
            return false;
    }
    double *results = call->numbers ? call->numbers : &call->result;
    for (int i = 0; i < count; i++)
        results[i] = values[step->operands[i]];
    return true;
}

#define OPERAND(i) values[step->operands[i]]

static inline double value_of(const FormulaStep *step, const double *values, const ScriptCall *call)
{
    switch (step->operation) {
    case FORMULA_CELL:
        return call->actor->run.state->cells[step->index];
    case FORMULA_POSITION:
        return call->actor->placement.position.raw[step->index];
    case FORMULA_POINT:
        return call->numbers[step->index];
    case FORMULA_ADD:
        return OPERAND(0) + OPERAND(1);
    case FORMULA_SUBTRACT:
        return OPERAND(0) - OPERAND(1);
    case FORMULA_MULTIPLY:
        return OPERAND(0) * OPERAND(1);
    case FORMULA_DIVIDE:
        return OPERAND(0) / OPERAND(1);
    case FORMULA_POWER: /* as Lua has it */
        return OPERAND(1) == 2 ? OPERAND(0) * OPERAND(0) : exact_pow(OPERAND(0), OPERAND(1));
    case FORMULA_NEGATE:
        return -OPERAND(0);
    case FORMULA_APPLY:
        return step->function(OPERAND(0));
    case FORMULA_LENGTH:
        return sqrt(OPERAND(0) * OPERAND(0) + OPERAND(1) * OPERAND(1) + OPERAND(2) * OPERAND(2));
    default:
        return step->constant;
    }
}

static inline bool holds(const FormulaStep *step, const double *values)
{
    if (step->operation == FORMULA_IF_EQUAL)
        return OPERAND(0) == OPERAND(1);
    return step->operation == FORMULA_IF_LESS ? OPERAND(0) < OPERAND(1) : OPERAND(0) <= OPERAND(1);
}

bool formula_run(const FormulaStep *steps, ScriptCall *call)
{
    double values[MAX_FORMULA_STEPS];
    for (ptrdiff_t at = 0;;) {
        const FormulaStep *step = &steps[at];
        if (step->operation < FORMULA_IF_LESS)
            values[at++] = value_of(step, values, call);
        else if (step->operation < FORMULA_RETURN)
            at = holds(step, values) ? at + 1 : step->index;
        else
            return step->operation == FORMULA_RETURN && give_results(step, values, call);
    }
}
