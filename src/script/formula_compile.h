/* Makes formulas (script/formula.h) of a user's functions, by running their bytecode on symbols. */
#pragma once
#include "script/formula.h"
#include "script/interpreter.h"

/* For a read-only call's function and its actor's character; NULL if it has none. Upvalues and
 * tables count as constants, so the script must be as loading left it. */
const FormulaStep *formula_for(Script *script, const ScriptCall *call);
