#include "script/barriers.h"

#include <assert.h>

#include "base/hash.h"
#include "script/safe_writes.h"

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
static void append_barriers(Bytecode *function, Instruction op, bool is_safe, const int *variables,
                            int line)
{
    if (op.operation == BC_SETUPVAL)
        append_barrier(function, BC_LOADI, variables[op.b], line);
    else if (op.operation == BC_SETTABUP)
        append_barrier(function, BC_GETUPVAL, op.a, line);
    else if (op.operation > BC_SETTABUP && op.operation <= BC_SETFIELD && !is_safe)
        append_barrier(function, BC_MOVE, op.a, line);
    if ((op.operation == BC_SETFIELD || op.operation == BC_SETTABUP) && !op.is_constant &&
        bytecode_constant_is(function, op.b, "__newindex"))
        append_barrier(function, BC_MOVE, op.c, line);
}

/* Returns false if the function is then too large for Lua. */
static bool insert_barriers(Arena *arena, Bytecode *function, const int *variables,
                            bool as_callback)
{
    const Bytecode old = *function;
    const bool *safe = safe_writes_find(arena, &old, as_callback);
    int *moved = ARENA_TAKE(arena, int, old.size + 1);
    size_t room = 0;
    for (int at = 0; at < old.size; at++) {
        int operation = instruction_decode(old.code[at]).operation;
        room += operation >= BC_SETUPVAL && operation <= BC_SETFIELD ? 2 * BARRIER_SIZE : 1;
    }
    function->code = ARENA_TAKE(arena, uint32_t, room);
    function->lines = ARENA_TAKE(arena, int, room);
    function->locals = arena_copy(arena, old.locals, sizeof *old.locals * (size_t)old.local_count);
    function->size = 0;
    for (int at = 0; at < old.size; at++) {
        moved[at] = function->size;
        append_barriers(function, instruction_decode(old.code[at]), safe[at], variables,
                        old.lines[at]);
        append(function, old.code[at], old.lines[at]);
    }
    moved[old.size] = function->size;
    for (int i = 0; i < old.local_count; i++) {
        function->locals[i].start = moved[old.locals[i].start];
        function->locals[i].end = moved[old.locals[i].end];
    }
    for (int at = 0; at < old.size; at++) {
        int target = bytecode_jump_target(&old, at);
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
        Bytecode callback = *function;
        insert_barriers(&rewriter->arena, &callback, own, true);
        if (!insert_barriers(&rewriter->arena, function, own, false) ||
            function->upvalue_count == MAX_OPERAND)
            rewriter->failed_line = function->first_line;
        rewrite_inner(rewriter, function, own);
        add_guard(function, outer);
        add_guard(&callback, outer);
        Prototype *prototype = &script->prototypes.items[function->last_line];
        prototype->chunk = bytes_copy(&script->arena, write_chunk(rewriter, function));
        if (callback.size < function->size)
            prototype->callback = bytes_copy(&script->arena, write_chunk(rewriter, &callback));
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

static void push_chunk(lua_State *lua, Bytes chunk)
{
    if (luaL_loadbufferx(lua, (const char *)chunk.data, chunk.size, "", "b") != LUA_OK)
        lua_error(lua);
}

/* Pushes a function that returns a closure of the chunk's, with its own parameters for upvalues. */
static void push_factory(lua_State *lua, Bytes chunk)
{
    enum { CLOSES_UPVALUES = 1 << 15 };
    Arena arena = {0};
    Bytecode inner = bytecode_read(&arena, chunk);
    for (int i = 0; i < inner.upvalue_count; i++)
        inner.captures[i] = (Capture){.is_local = true, .index = (uint8_t)i};
    uint32_t code[] = {encode_long(BC_CLOSURE, 0, 0), encode(BC_RETURN, 0, 2, 0) | CLOSES_UPVALUES};
    Bytecode factory = {.parameter_count = (uint8_t)inner.upvalue_count,
                        .register_count = (uint8_t)MAX(inner.upvalue_count, 2),
                        .size = COUNT_OF(code),
                        .code = code,
                        .lines = (int[COUNT_OF(code)]){0},
                        .inner_count = 1,
                        .inner = &inner};
    Buffer *written = &script_of(lua)->scratch;
    written->size = 0;
    bytecode_write(written, chunk.data, inner.source, &factory);
    arena_free(&arena);
    push_chunk(lua, buffer_bytes(written));
}

/* Closures from one factory share their code, where each that is loaded has a copy. */
void barriers_push_closure(lua_State *lua, int prototype)
{
    Bytes chunk = script_of(lua)->prototypes.items[prototype].chunk;
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, chunk.data) == LUA_TNIL) {
        lua_pop(lua, 1);
        push_factory(lua, chunk);
        lua_pushvalue(lua, -1);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, chunk.data);
    }
    lua_call(lua, 0, 1);
}

void barriers_make_callback(lua_State *lua)
{
    int number = barriers_prototype(lua, -1);
    const Prototype *prototype = number < 0 ? NULL : &script_of(lua)->prototypes.items[number];
    if (!prototype || !prototype->callback.size)
        return;
    push_chunk(lua, prototype->callback);
    for (int i = 1; i <= prototype->upvalue_count + 1; i++)
        lua_upvaluejoin(lua, -1, i, -2, i);
    lua_remove(lua, -2);
}
