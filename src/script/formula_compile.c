/* A formula is a tree. Each path through the function is followed to its end, with calls inlined
 * and loops unrolled, and paths never join. */
#include "script/formula_compile.h"

#include <assert.h>

#include "script/barriers.h"
#include "script/bytecode.h"
#include "script/errors.h"
#include "script/formula_values.h"
#include "script/ground.h"
#include "world/world.h"

enum { MAX_INSTRUCTIONS = 2000, MAX_CALL_DEPTH = 8, MAX_REGISTERS = 128 };

struct Formula {
    const Character *character;
    CallKind kind;
    const FormulaStep *steps;
    Formula *next; /* of the same function */
};

typedef struct {
    const Bytecode *code;
    int closure; /* its slot in the stack */
    int base, at;
    int wanted; /* results, or -1 for all */
} Frame;

typedef struct Path Path;
struct Path {
    Symbol registers[MAX_REGISTERS];
    Frame frames[MAX_CALL_DEPTH];
    int depth;
    int top;  /* the register after the last call's results */
    int test; /* whose failure leads here */
    Path *next;
};

typedef struct {
    FormulaWriter writer;
    const ScriptCall *call;
    Arena arena;
    Path *waiting;
    int instructions;
    bool wants_normal, returns;
} Compiler;

static Symbol constant_of(Compiler *compiler, const Frame *frame, int index)
{
    bytecode_push_constant(compiler->writer.lua, frame->code, index);
    return symbol_of_top(&compiler->writer);
}

static Symbol upvalue_of(Compiler *compiler, const Frame *frame, int index)
{
    lua_getupvalue(compiler->writer.lua, frame->closure, index + 1);
    return symbol_of_top(&compiler->writer);
}

/* Copies `count` symbols down, and adds nils up to `wanted`. */
static void move_symbols(Compiler *compiler, Symbol *to, const Symbol *from, int count, int wanted)
{
    for (int i = 0; i < wanted; i++)
        to[i] = i < count ? from[i] : symbol_nil(&compiler->writer);
}

/* These return false where the path gives up or ends. The arguments follow the function. */
static bool enter(Compiler *compiler, Path *path, int function, int count, int wanted)
{
    lua_State *lua = compiler->writer.lua;
    Symbol *callee = &path->registers[function];
    int prototype = callee->kind == SYMBOL_LUA ? barriers_prototype(lua, callee->slot) : -1;
    if (prototype < 0) {
        *callee = symbol_call(&compiler->writer, *callee, callee + 1, count);
        move_symbols(compiler, callee, callee, 1, wanted);
        path->top = function + 1;
        return callee->kind != SYMBOL_UNSUPPORTED && path->depth > 0;
    }
    Bytecode *code = ARENA_TAKE(&compiler->arena, Bytecode, 1);
    *code = bytecode_read(&compiler->arena, script_of(lua)->prototypes.items[prototype].chunk);
    if (path->depth == MAX_CALL_DEPTH || function + 1 + code->register_count > MAX_REGISTERS)
        return false;
    move_symbols(compiler, callee + 1, callee + 1, count, code->parameter_count);
    path->frames[path->depth++] = (Frame){code, callee->slot, function + 1, 0, wanted};
    return true;
}

static void add_return(Compiler *compiler, Symbol first, Symbol normal)
{
    FormulaWriter *writer = &compiler->writer;
    if (compiler->call->kind == CALL_CONDITION)
        first = symbol_constant(writer, SYMBOL_FLOAT, symbol_is_true(writer, first));
    if (!symbol_is_number(first) || (compiler->wants_normal && normal.kind != SYMBOL_VECTOR))
        return;
    FormulaStep step = {FORMULA_RETURN, .operands = {*first.steps}};
    for (int i = 1; i < GROUND_NUMBERS; i++)
        step.operands[i] = compiler->wants_normal ? normal.steps[i - 1] : *first.steps;
    formula_add(writer, step);
    compiler->returns = true;
}

static bool leave(Compiler *compiler, Path *path, const Symbol *results, int count)
{
    const Frame *frame = &path->frames[--path->depth];
    Symbol *to = &path->registers[frame->base - 1];
    move_symbols(compiler, to, results, count, frame->wanted < 0 ? count : frame->wanted);
    path->top = frame->base - 1 + count;
    if (!path->depth)
        add_return(compiler, to[0], to[1]);
    return path->depth > 0;
}

static Symbol compute(Compiler *compiler, const Frame *frame, const Symbol *r, Instruction op)
{
    /* In the order of the instructions for + - * % ^ and /. */
    static const FormulaOperation operations[] = {FORMULA_ADD,      FORMULA_SUBTRACT,
                                                  FORMULA_MULTIPLY, FORMULA_GIVE_UP,
                                                  FORMULA_POWER,    FORMULA_DIVIDE};
    FormulaWriter *writer = &compiler->writer;
    if (op.operation == BC_ADDI)
        return symbol_arithmetic(writer, FORMULA_ADD, r[op.b],
                                 symbol_constant(writer, SYMBOL_INTEGER, op.c - OPERAND_BIAS));
    bool has_constant = op.operation < BC_ADD;
    int which = op.operation - (has_constant ? BC_ADDK : BC_ADD);
    if (which < 0 || which >= COUNT_OF(operations) || operations[which] == FORMULA_GIVE_UP)
        return (Symbol){.kind = SYMBOL_UNSUPPORTED};
    return symbol_arithmetic(writer, operations[which], r[op.b],
                             has_constant ? constant_of(compiler, frame, op.c) : r[op.c]);
}

/* Of an instruction that only sets register `a`. */
static Symbol evaluate(Compiler *compiler, const Frame *frame, const Symbol *r, Instruction op)
{
    FormulaWriter *writer = &compiler->writer;
    switch (op.operation) {
    case BC_MOVE:
        return r[op.b];
    case BC_LOADI:
    case BC_LOADF:
        return symbol_constant(writer, op.operation == BC_LOADI ? SYMBOL_INTEGER : SYMBOL_FLOAT,
                               op.long_operand - INTEGER_BIAS);
    case BC_LOADK:
        return constant_of(compiler, frame, op.long_operand);
    case BC_LOADFALSE:
    case BC_LFALSESKIP:
    case BC_LOADTRUE:
        return symbol_boolean(writer, op.operation == BC_LOADTRUE);
    case BC_GETUPVAL:
        return upvalue_of(compiler, frame, op.b);
    case BC_GETTABUP:
    case BC_GETFIELD: {
        Symbol owner = op.operation == BC_GETFIELD ? r[op.b] : upvalue_of(compiler, frame, op.b);
        return symbol_index(writer, owner, constant_of(compiler, frame, op.c));
    }
    case BC_GETTABLE:
        return symbol_index(writer, r[op.b], r[op.c]);
    case BC_UNM:
        return symbol_arithmetic(writer, FORMULA_NEGATE, r[op.b], r[op.b]);
    case BC_NOT:
        return symbol_boolean(writer, !symbol_is_true(writer, r[op.b]));
    default:
        return compute(compiler, frame, r, op);
    }
}

/* Of an instruction from BC_EQ to BC_TESTSET: what it tests for truth. */
static Symbol condition_of(Compiler *compiler, const Frame *frame, const Symbol *r, Instruction op)
{
    FormulaWriter *writer = &compiler->writer;
    int code = op.operation;
    if (code >= BC_TEST)
        return r[code == BC_TEST ? op.a : op.b];
    Symbol other = code < BC_EQK    ? r[op.b]
                   : code == BC_EQK ? constant_of(compiler, frame, op.b)
                                    : symbol_constant(writer, SYMBOL_INTEGER, op.b - OPERAND_BIAS);
    FormulaOperation test = code == BC_LT || code == BC_LTI || code == BC_GTI   ? FORMULA_IF_LESS
                            : code == BC_LE || code == BC_LEI || code == BC_GEI ? FORMULA_IF_AT_MOST
                                                                                : FORMULA_IF_EQUAL;
    return code >= BC_GTI ? symbol_compare(writer, test, other, r[op.a])
                          : symbol_compare(writer, test, r[op.a], other);
}

static bool branch(Compiler *compiler, Frame *frame, Symbol *r, Instruction op)
{
    Symbol condition = condition_of(compiler, frame, r, op);
    if (symbol_is_true(&compiler->writer, condition) != op.is_constant)
        frame->at++;
    else if (op.operation == BC_TESTSET)
        r[op.a] = condition;
    return condition.kind != SYMBOL_UNSUPPORTED;
}

static bool run_instruction(Compiler *compiler, Path *path)
{
    Frame *frame = &path->frames[path->depth - 1];
    Symbol *r = path->registers + frame->base;
    Instruction op = instruction_decode(frame->code->code[frame->at++]);
    int up_to_top = path->top - (frame->base + op.a);
    switch (op.operation) {
    case BC_LOADNIL:
        move_symbols(compiler, r + op.a, NULL, 0, op.b + 1);
        return true;
    case BC_SELF:
        r[op.a + 1] = r[op.b];
        r[op.a] = symbol_index(&compiler->writer, r[op.b],
                               op.is_constant ? constant_of(compiler, frame, op.c) : (Symbol){0});
        return r[op.a].kind != SYMBOL_UNSUPPORTED;
    case BC_MMBIN: /* these follow arithmetic, for operands that are not numbers */
    case BC_MMBINI:
    case BC_MMBINK:
        return true;
    case BC_JMP:
        frame->at += op.jump;
        return true;
    case BC_CALL:
    case BC_TAILCALL: /* which is followed by a return of all its results */
        return enter(compiler, path, frame->base + op.a, (op.b ? op.b : up_to_top) - 1,
                     op.operation == BC_CALL ? op.c - 1 : -1);
    case BC_RETURN:
        return leave(compiler, path, r + op.a, op.b ? op.b - 1 : up_to_top);
    case BC_RETURN0:
    case BC_RETURN1:
        return leave(compiler, path, r + op.a, op.operation - BC_RETURN0);
    default:
        if (op.operation >= BC_EQ && op.operation <= BC_TESTSET)
            return branch(compiler, frame, r, op);
        frame->at += op.operation == BC_LFALSESKIP;
        Symbol value = evaluate(compiler, frame, r, op);
        if (value.kind != SYMBOL_UNSUPPORTED)
            r[op.a] = value;
        return value.kind != SYMBOL_UNSUPPORTED;
    }
}

static bool is_too_long(const Compiler *compiler)
{
    return compiler->writer.count >= MAX_FORMULA_STEPS || compiler->instructions > MAX_INSTRUCTIONS;
}

static void follow(Compiler *compiler, Path *path)
{
    FormulaWriter *writer = &compiler->writer;
    for (bool goes_on = true; goes_on && !is_too_long(compiler); compiler->instructions++) {
        Path before = *path;
        writer->test = -1;
        goes_on = run_instruction(compiler, path);
        writer->fails = false;
        if (writer->test < 0)
            continue;
        before.test = writer->test;
        before.next = compiler->waiting;
        compiler->waiting = arena_copy(&compiler->arena, &before, sizeof before);
    }
    formula_add(writer, (FormulaStep){.operation = FORMULA_GIVE_UP});
}

static int compile(lua_State *lua)
{
    Compiler *compiler = lua_touserdata(lua, 1);
    FormulaWriter *writer = &compiler->writer;
    bool is_ground = compiler->call->kind == CALL_GROUND;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, compiler->call->function);
    compiler->wants_normal = is_ground && ground_unwrap(lua);
    Path first = {.registers = {symbol_of_top(writer), {.kind = SYMBOL_ACTOR}}};
    if (is_ground)
        first.registers[2] = symbol_vector(writer, FORMULA_POINT, 0);
    if (enter(compiler, &first, 0, 1 + is_ground, 2))
        follow(compiler, &first);
    for (Path *path; (path = compiler->waiting) && !is_too_long(compiler);) {
        compiler->waiting = path->next;
        writer->steps[path->test].index = writer->count;
        writer->fails = true;
        follow(compiler, path);
    }
    return 0;
}

__attribute__((noinline)) static const FormulaStep *add_formula(Script *script,
                                                                const ScriptCall *call)
{
    assert(!script->has_heap_state);
    Compiler compiler = {.writer = {script->lua, .graph = call->actor->run.graph}, .call = call};
    Error err;
    bool is_made = script_protect(script, compile, &compiler, &err) && compiler.returns &&
                   !is_too_long(&compiler);
    arena_free(&compiler.arena);
    while (script->formulas.count <= call->function)
        LIST_PUSH(script->formulas, NULL);
    Formula **first = &script->formulas.items[call->function];
    Formula formula = {call->actor->character, call->kind, .next = *first};
    if (is_made)
        formula.steps = arena_copy(&script->arena, compiler.writer.steps,
                                   sizeof(FormulaStep) * (size_t)compiler.writer.count);
    *first = arena_copy(&script->arena, &formula, sizeof formula);
    return formula.steps;
}

const FormulaStep *formula_for(Script *script, const ScriptCall *call)
{
    const Formula *formula =
        call->function < script->formulas.count ? script->formulas.items[call->function] : NULL;
    while (formula && (formula->character != call->actor->character || formula->kind != call->kind))
        formula = formula->next;
    return formula ? formula->steps : add_formula(script, call);
}
