#include "script/barriers.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "script/bytecode.h"

enum { BARRIER_SIZE = 7, BARRIER_REGISTERS = 2 };

static uint32_t encode(int operation, int a, int b, int c)
{
    return (uint32_t)operation | (uint32_t)a << 7 | (uint32_t)b << 16 | (uint32_t)c << 24;
}

static uint32_t encode_long(int operation, int a, int operand)
{
    return encode(operation, a, 0, 0) | (uint32_t)operand << 15;
}

static uint32_t encode_jump(int distance)
{
    return BC_JMP | (uint32_t)(distance + JUMP_BIAS) << 7;
}

/* Where the instruction at `at` may go, if not to the next. Otherwise -1. */
static int jump_target(const Bytecode *function, int at)
{
    Instruction op = instruction_decode(function->code[at]);
    if (op.operation == BC_JMP)
        return at + 1 + op.jump;
    if (op.operation == BC_FORLOOP || op.operation == BC_TFORLOOP)
        return at + 1 - op.long_operand;
    return op.operation == BC_FORPREP || op.operation == BC_TFORPREP ? at + 1 + op.long_operand
                                                                     : -1;
}

/* A set of the first 64. */
typedef uint64_t Registers;

static Registers only(int index)
{
    return index < 64 ? (Registers)1 << index : 0;
}

/* The registers that surely hold a table made in this call, given those before the instruction. */
static Registers new_tables_after(Instruction op, Registers before)
{
    int code = op.operation;
    if (code == BC_NEWTABLE)
        return before | only(op.a);
    if (code == BC_SETUPVAL || (code >= BC_SETTABUP && code <= BC_SETFIELD) ||
        (code >= BC_MMBIN && code <= BC_MMBINK) || (code >= BC_CLOSE && code <= BC_TEST) ||
        (code >= BC_RETURN && code <= BC_RETURN1) || code == BC_SETLIST || code >= BC_VARARGPREP)
        return before;
    bool sets_many = code == BC_LOADNIL || code == BC_SELF || code == BC_CONCAT ||
                     (code >= BC_CALL && code <= BC_TFORLOOP) || code == BC_VARARG;
    return before & (sets_many ? only(op.a) - 1 : ~only(op.a));
}

/* Those registers before each instruction, by data-flow analysis. A local that an inner function
 * captures is left out, since that may assign it. */
static const Registers *find_new_tables(Arena *arena, const Bytecode *function)
{
    Registers captured = 0, *before = ARENA_TAKE(arena, Registers, function->size + 1);
    for (int i = 0; i < function->inner_count; i++) {
        const Bytecode *inner = &function->inner[i];
        for (int n = 0; n < inner->upvalue_count; n++)
            captured |= inner->captures[n].is_local ? only(inner->captures[n].index) : 0;
    }
    memset(before, 0xff, sizeof *before * (size_t)(function->size + 1));
    before[0] = 0;
    for (bool again = true; again;) {
        again = false;
        for (int at = 0; at < function->size; at++) {
            Registers after =
                new_tables_after(instruction_decode(function->code[at]), before[at]) & ~captured;
            int target = jump_target(function, at);
            before[at + 1] &= after;
            if (target >= 0) {
                again |= target <= at && (before[target] & ~after);
                before[target] &= after;
            }
        }
    }
    return before;
}

static void append(Bytecode *function, uint32_t instruction, int line)
{
    function->lines[function->size] = line;
    function->code[function->size++] = instruction;
}

/* The key is in a register, or an upvalue, or is an integer, as `load` says. */
static void append_barrier(Bytecode *function, int load, int key, int line)
{
    int spare = function->register_count, argument = spare + 1;
    uint32_t load_key = load == BC_LOADI ? encode_long(load, argument, key + INTEGER_BIAS)
                                         : encode(load, argument, key, 0);
    if (load != BC_MOVE)
        append(function, load_key, line);
    append(function, encode(BC_GETUPVAL, spare, function->upvalue_count, 0), line);
    append(function, encode(BC_GETTABLE, spare, spare, load == BC_MOVE ? key : argument), line);
    append(function, encode(BC_TEST, spare, 0, 0), line);
    append(function, encode_jump(load == BC_MOVE ? 2 : 1), line);
    if (load == BC_MOVE)
        append(function, load_key, line);
    append(function, encode(BC_CALL, spare, 2, 1), line);
}

/* A table that is made a `__newindex` counts as written, since Lua will write to it unseen. */
static void append_barriers(Bytecode *function, Instruction op, Registers new_tables,
                            const int *variables, int line)
{
    if (op.operation == BC_SETUPVAL)
        append_barrier(function, BC_LOADI, variables[op.b], line);
    else if (op.operation == BC_SETTABUP)
        append_barrier(function, BC_GETUPVAL, op.a, line);
    else if (op.operation > BC_SETTABUP && op.operation <= BC_SETFIELD &&
             !(new_tables & only(op.a)))
        append_barrier(function, BC_MOVE, op.a, line);
    if ((op.operation == BC_SETFIELD || op.operation == BC_SETTABUP) && !op.is_constant &&
        bytecode_constant_is(function, op.b, "__newindex"))
        append_barrier(function, BC_MOVE, op.c, line);
}

/* Returns false if the function is then too large for Lua. */
static bool insert_barriers(Arena *arena, Bytecode *function, const int *variables)
{
    const Bytecode old = *function;
    const Registers *new_tables = find_new_tables(arena, &old);
    int *moved = ARENA_TAKE(arena, int, old.size + 1);
    size_t room = 0;
    for (int at = 0; at < old.size; at++) {
        int operation = instruction_decode(old.code[at]).operation;
        room += operation >= BC_SETUPVAL && operation <= BC_SETFIELD ? 2 * BARRIER_SIZE : 1;
    }
    function->code = ARENA_TAKE(arena, uint32_t, room);
    function->lines = ARENA_TAKE(arena, int, room);
    function->size = 0;
    for (int at = 0; at < old.size; at++) {
        moved[at] = function->size;
        append_barriers(function, instruction_decode(old.code[at]), new_tables[at], variables,
                        old.lines[at]);
        append(function, old.code[at], old.lines[at]);
    }
    moved[old.size] = function->size;
    for (int i = 0; i < old.local_count; i++) {
        function->locals[i].start = moved[old.locals[i].start];
        function->locals[i].end = moved[old.locals[i].end];
    }
    for (int at = 0; at < old.size; at++) {
        int target = jump_target(&old, at);
        if (target < 0)
            continue;
        Instruction op = instruction_decode(old.code[at]);
        int distance = moved[target] - moved[at] - 1;
        if (op.operation != BC_JMP && abs(distance) > MAX_LONG_OPERAND)
            return false;
        function->code[moved[at]] = op.operation == BC_JMP
                                        ? encode_jump(distance)
                                        : encode_long(op.operation, op.a, abs(distance));
    }
    if (function->size == old.size)
        return true;
    function->register_count += BARRIER_REGISTERS;
    return old.register_count <= MAX_OPERAND - BARRIER_REGISTERS;
}

typedef struct {
    Script *script;
    Arena arena;
    Buffer dump, written;
    Bytes source;
    int failed_line; /* where a function that is too large starts, or 0 */
} Rewriter;

static void add_guard(Bytecode *function, const Bytecode *outer)
{
    static const char name[] = "(guard)";
    int last = function->upvalue_count++;
    function->captures[last] = (Capture){.index = outer ? (uint8_t)outer->upvalue_count : 0};
    function->upvalue_names[last] = (Bytes){(const uint8_t *)name, sizeof name - 1};
}

static Bytes write_chunk(Rewriter *rewriter, const Bytecode *function)
{
    rewriter->written.size = 0;
    bytecode_write(&rewriter->written, rewriter->dump.data, rewriter->source, function);
    return buffer_bytes(&rewriter->written);
}

/* `variables` has the key of each of the outer function's upvalues. Two variables may get the same
 * key, which costs only a needless call. */
static void rewrite_inner(Rewriter *rewriter, const Bytecode *outer, const int *variables)
{
    Script *script = rewriter->script;
    uint64_t locals = hash_word(script->code_hash, (uint64_t)script->prototypes.count);
    for (Bytecode *function = outer->inner; function < outer->inner + outer->inner_count;
         function++) {
        int *own = ARENA_TAKE(&script->arena, int, function->upvalue_count);
        for (int i = 0; i < function->upvalue_count; i++) {
            Capture capture = function->captures[i];
            own[i] = capture.is_local ? (int)(hash_word(locals, capture.index) % INTEGER_BIAS)
                                      : variables[capture.index];
        }
        /* Nothing else reads the last line, and lua_getinfo gives it at once. */
        function->last_line = script->prototypes.count;
        LIST_PUSH(script->prototypes, (Prototype){own, .upvalue_count = function->upvalue_count});
        if (!insert_barriers(&rewriter->arena, function, own) ||
            function->upvalue_count == MAX_OPERAND)
            rewriter->failed_line = function->first_line;
        rewrite_inner(rewriter, function, own);
        add_guard(function, outer);
        script->prototypes.items[function->last_line].chunk =
            bytes_copy(&script->arena, write_chunk(rewriter, function));
    }
}

static int add_piece(lua_State *lua, const void *piece, size_t size, void *out)
{
    (void)lua;
    buffer_add(out, piece, size);
    return 0;
}

/* A file's own code runs only while the script loads, and so needs no barriers. */
void barriers_add(lua_State *lua)
{
    Rewriter rewriter = {.script = script_of(lua)};
    lua_dump(lua, add_piece, &rewriter.dump, false);
    Bytecode file = bytecode_read(&rewriter.arena, buffer_bytes(&rewriter.dump));
    assert(file.upvalue_count == 1);
    rewriter.source = file.source;
    rewrite_inner(&rewriter, &file, (const int[]){INTEGER_BIAS});
    add_guard(&file, NULL);
    Bytes chunk = write_chunk(&rewriter, &file);
    int status = rewriter.failed_line
                     ? LUA_OK
                     : luaL_loadbufferx(lua, (const char *)chunk.data, chunk.size, "", "b");
    arena_free(&rewriter.arena);
    buffer_free(&rewriter.dump);
    buffer_free(&rewriter.written);
    if (status != LUA_OK)
        lua_error(lua);
    if (rewriter.failed_line) {
        lua_Debug info;
        lua_getinfo(lua, ">S", &info);
        luaL_error(lua, "%s:%d: this function is too large; split it", info.source + 1,
                   rewriter.failed_line);
    }
    lua_remove(lua, -2);
}

int barriers_prototype(lua_State *lua, int index)
{
    if (!lua_isfunction(lua, index))
        return -1;
    lua_Debug info;
    lua_pushvalue(lua, index);
    lua_getinfo(lua, ">S", &info);
    return info.source[0] == '@' && info.linedefined > 0 ? info.lastlinedefined : -1;
}

void barriers_push_closure(lua_State *lua, int prototype)
{
    Bytes chunk = script_of(lua)->prototypes.items[prototype].chunk;
    if (luaL_loadbufferx(lua, (const char *)chunk.data, chunk.size, "", "b") != LUA_OK)
        lua_error(lua);
    /* Lua has put the built-in modules' globals there. */
    lua_pushnil(lua);
    lua_setupvalue(lua, -2, 1);
}
