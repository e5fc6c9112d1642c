/* Lua's operations on values that are not yet known, which write the steps of a formula. */
#pragma once
#include "script/formula.h"
#include "script/interpreter.h"

typedef enum {
    SYMBOL_UNSUPPORTED, /* the formula must give up */
    SYMBOL_FLOAT,
    SYMBOL_INTEGER, /* that a double holds exactly */
    SYMBOL_VECTOR,  /* of three */
    SYMBOL_LUA,     /* any other value that is known now */
    SYMBOL_ACTOR,
    SYMBOL_PARAMS,
    SYMBOL_LENGTH_METHOD,
} SymbolKind;

typedef struct {
    uint8_t kind, steps[3]; /* that give a number or a vector */
    int slot;               /* of a Lua value, in the stack */
} Symbol;

typedef struct {
    lua_State *lua;
    const Graph *graph;
    FormulaStep steps[MAX_FORMULA_STEPS];
    int count; /* more than there is room for, if the formula is too long */
    /* An operation makes at most one test, and takes it to hold. It is then done again, with
     * `fails` set, for the steps that follow otherwise. */
    int test; /* its step, or -1 */
    bool fails;
} FormulaWriter;

static inline bool symbol_is_number(Symbol symbol)
{
    return symbol.kind == SYMBOL_FLOAT || symbol.kind == SYMBOL_INTEGER;
}

uint8_t formula_add(FormulaWriter *writer, FormulaStep step);
Symbol symbol_constant(FormulaWriter *writer, SymbolKind kind, double number);
Symbol symbol_boolean(FormulaWriter *writer, bool truth);
Symbol symbol_nil(FormulaWriter *writer);

/* Three steps of a kind that takes an index, from `first` on. */
Symbol symbol_vector(FormulaWriter *writer, FormulaOperation operation, int first);

/* Of the value on top of the stack, which stays there. */
Symbol symbol_of_top(FormulaWriter *writer);

bool symbol_is_true(const FormulaWriter *writer, Symbol symbol);
Symbol symbol_index(FormulaWriter *writer, Symbol owner, Symbol key);

/* From FORMULA_ADD to FORMULA_NEGATE, which ignores `b`. */
Symbol symbol_arithmetic(FormulaWriter *writer, FormulaOperation operation, Symbol a, Symbol b);

/* For one of the three tests. Gives a boolean. */
Symbol symbol_compare(FormulaWriter *writer, FormulaOperation test, Symbol a, Symbol b);

/* Of a function that is written in C. */
Symbol symbol_call(FormulaWriter *writer, Symbol function, const Symbol *arguments, int count);
