/* A read-only function as a formula: arithmetic and branches on doubles, which takes a tenth of the
 * time of a call into Lua, allocates nothing, and gives the same bits.
 *
 * Most conditions, live values and ground functions are no more than that. A formula has no
 * effects, so wherever it meets anything else, it gives up and the function is called. */
#pragma once
#include "world/script_hooks.h"

/* A step's value is named by its index. */
enum { MAX_FORMULA_STEPS = 256 };

typedef enum {
    FORMULA_CONSTANT,
    FORMULA_CELL,     /* of the actor's params */
    FORMULA_POSITION, /* an axis of the actor's */
    FORMULA_POINT,    /* an axis of the point that a ground function is given */
    FORMULA_ADD,
    FORMULA_SUBTRACT,
    FORMULA_MULTIPLY,
    FORMULA_DIVIDE,
    FORMULA_POWER,
    FORMULA_NEGATE,
    FORMULA_APPLY,  /* `function` */
    FORMULA_LENGTH, /* of three */
    /* Unless it holds, each of these goes on at step `index`. */
    FORMULA_IF_LESS,
    FORMULA_IF_AT_MOST,
    FORMULA_IF_EQUAL,
    FORMULA_RETURN, /* a number, and for a ground function three more */
    FORMULA_GIVE_UP,
} FormulaOperation;

typedef struct {
    uint8_t operation, operands[GROUND_NUMBERS];
    union {
        double constant;
        int index;
        double (*function)(double);
    };
} FormulaStep;

/* Sets the call's results, or returns false and changes nothing. */
bool formula_run(const FormulaStep *steps, ScriptCall *call);
