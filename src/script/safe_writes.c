#include "script/safe_writes.h"

#include <string.h>

/* A set of the first 64. */
typedef uint64_t Registers;

/* What registers hold before an instruction, by every path to it. */
typedef struct {
    Registers new_tables, handles, vars;
} Known;

static Registers only(int index)
{
    return index < 64 ? (Registers)1 << index : 0;
}

static Registers assigned_by(Instruction op)
{
    int code = op.operation;
    if (code == BC_SETUPVAL || (code >= BC_SETTABUP && code <= BC_SETFIELD) ||
        (code >= BC_MMBIN && code <= BC_MMBINK) || (code >= BC_CLOSE && code <= BC_TEST) ||
        (code >= BC_RETURN && code <= BC_RETURN1) || code == BC_SETLIST || code >= BC_VARARGPREP)
        return 0;
    bool sets_many = code == BC_LOADNIL || code == BC_SELF || code == BC_CONCAT ||
                     (code >= BC_CALL && code <= BC_TFORLOOP) || code == BC_VARARG;
    return sets_many ? ~(only(op.a) - 1) : only(op.a);
}

/* `captured` are locals that an inner function may assign at any time. */
static Known known_after(const Bytecode *function, int at, Known before, Registers captured)
{
    Instruction op = instruction_decode(function->code[at]);
    Registers kept = ~assigned_by(op), result = only(op.a) & ~captured, source = only(op.b);
    Known after = {before.new_tables & kept, before.handles & kept, before.vars & kept};
    bool moves = op.operation == BC_MOVE;
    bool indexes = op.operation >= BC_GETTABLE && op.operation <= BC_GETFIELD;
    bool of_handle = op.operation == BC_GETFIELD && before.handles & source;
    if (op.operation == BC_NEWTABLE || (moves && before.new_tables & source))
        after.new_tables |= result;
    if ((moves && before.handles & source) ||
        (of_handle && bytecode_constant_is(function, op.c, "world")))
        after.handles |= result;
    if (((moves || indexes) && before.vars & source) ||
        (of_handle && (bytecode_constant_is(function, op.c, "vars") ||
                       bytecode_constant_is(function, op.c, "params"))))
        after.vars |= result;
    return after;
}

/* Returns whether less is known than was. */
static bool merge(Known *known, Known other)
{
    Known was = *known;
    *known = (Known){was.new_tables & other.new_tables, was.handles & other.handles,
                     was.vars & other.vars};
    return memcmp(known, &was, sizeof was) != 0;
}

static Registers captured_registers(const Bytecode *function)
{
    Registers captured = 0;
    for (int i = 0; i < function->inner_count; i++) {
        const Bytecode *inner = &function->inner[i];
        for (int n = 0; n < inner->upvalue_count; n++)
            captured |= inner->captures[n].is_local ? only(inner->captures[n].index) : 0;
    }
    return captured;
}

/* Every instruction is taken to be able to reach the next, which covers those that skip one. */
const bool *safe_writes_find(Arena *arena, const Bytecode *function, bool as_callback)
{
    Registers captured = captured_registers(function);
    Known *before = ARENA_TAKE(arena, Known, function->size + 1);
    memset(before, 0xff, sizeof *before * (size_t)(function->size + 1));
    before[0] =
        (Known){.handles = as_callback && function->parameter_count ? only(0) & ~captured : 0};
    for (bool again = true; again;) {
        again = false;
        for (int at = 0; at < function->size; at++) {
            Known after = known_after(function, at, before[at], captured);
            int target = bytecode_jump_target(function, at);
            merge(&before[at + 1], after);
            if (target >= 0)
                again |= merge(&before[target], after) && target <= at;
        }
    }
    bool *safe = ARENA_TAKE(arena, bool, function->size);
    for (int at = 0; at < function->size; at++)
        safe[at] = (before[at].new_tables | before[at].handles | before[at].vars) &
                   only(instruction_decode(function->code[at]).a);
    return safe;
}
