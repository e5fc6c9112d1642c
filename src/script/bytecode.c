#include "script/bytecode.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LUA_VERSION_NUM == 504, "each version of Lua has its own bytecode");

enum {
    TAG_NIL = 0,
    TAG_TRUE = 17,
    TAG_INTEGER = 3,
    TAG_FLOAT = 19,
    TAG_SHORT_TEXT = 4,
    TAG_LONG_TEXT = 20
};

/* An instruction's line is a step from the one before, or this mark and an entry of a list. Lua
 * counts on one such entry in every MAX_STEPS instructions. */
enum { ABSOLUTE_LINE = -128, MAX_STEPS = 128 };

static Bytes take(Bytes *rest, size_t size)
{
    assert(size <= rest->size);
    Bytes taken = {rest->data, size};
    *rest = (Bytes){rest->data + size, rest->size - size};
    return taken;
}

static uint8_t take_byte(Bytes *rest)
{
    return *take(rest, 1).data;
}

static size_t take_size(Bytes *rest)
{
    size_t size = 0;
    for (uint8_t byte = 0; byte < 0x80;) {
        byte = take_byte(rest);
        size = size << 7 | (byte & 0x7f);
    }
    return size;
}

static int take_int(Bytes *rest)
{
    return (int)take_size(rest);
}

static Bytes take_text(Bytes *rest)
{
    size_t size = take_size(rest);
    return size ? take(rest, size - 1) : (Bytes){0};
}

static Bytes take_constant(Bytes *rest)
{
    const uint8_t *start = rest->data;
    uint8_t tag = take_byte(rest);
    if (tag == TAG_INTEGER || tag == TAG_FLOAT)
        take(rest, tag == TAG_INTEGER ? sizeof(lua_Integer) : sizeof(lua_Number));
    else if (tag == TAG_SHORT_TEXT || tag == TAG_LONG_TEXT)
        take_text(rest);
    return (Bytes){start, (size_t)(rest->data - start)};
}

static void take_debug_information(Arena *arena, Bytes *rest, Bytecode *function)
{
    Bytes steps = take(rest, take_size(rest));
    function->lines = ARENA_TAKE(arena, int, steps.size);
    take_size(rest);
    for (int i = 0, line = function->first_line; i < function->size; i++) {
        if ((int8_t)steps.data[i] == ABSOLUTE_LINE) {
            take_size(rest);
            line = take_int(rest);
        } else {
            line += (int8_t)steps.data[i];
        }
        function->lines[i] = line;
    }
    function->local_count = take_int(rest);
    function->locals = ARENA_TAKE(arena, LocalVariable, function->local_count);
    for (int i = 0; i < function->local_count; i++) {
        function->locals[i].name = take_text(rest);
        function->locals[i].start = take_int(rest);
        function->locals[i].end = take_int(rest);
    }
    function->upvalue_names = ARENA_TAKE(arena, Bytes, take_size(rest) + 1);
    for (int i = 0; i < function->upvalue_count; i++)
        function->upvalue_names[i] = take_text(rest);
}

static Bytecode take_function(Arena *arena, Bytes *rest)
{
    Bytecode function = {.source = take_text(rest)};
    function.first_line = take_int(rest);
    function.last_line = take_int(rest);
    function.parameter_count = take_byte(rest);
    function.is_vararg = take_byte(rest);
    function.register_count = take_byte(rest);
    function.size = take_int(rest);
    Bytes code = take(rest, sizeof(uint32_t) * (size_t)function.size);
    function.code = arena_copy(arena, code.data, code.size);
    function.constant_count = take_int(rest);
    function.constants = ARENA_TAKE(arena, Bytes, function.constant_count);
    for (int i = 0; i < function.constant_count; i++)
        function.constants[i] = take_constant(rest);
    function.upvalue_count = take_int(rest);
    function.captures = ARENA_TAKE(arena, Capture, function.upvalue_count + 1);
    bytes_take(rest, function.captures, sizeof(Capture) * (size_t)function.upvalue_count);
    function.inner_count = take_int(rest);
    function.inner = ARENA_TAKE(arena, Bytecode, function.inner_count);
    for (int i = 0; i < function.inner_count; i++)
        function.inner[i] = take_function(arena, rest);
    take_debug_information(arena, rest, &function);
    return function;
}

Bytecode bytecode_read(Arena *arena, Bytes dump)
{
    take(&dump, BYTECODE_HEADER_SIZE + 1);
    Bytecode function = take_function(arena, &dump);
    assert(!dump.size);
    return function;
}

static void put_size(Buffer *out, size_t size)
{
    int shift = 0;
    while (size >> shift >= 0x80)
        shift += 7;
    for (; shift >= 0; shift -= 7)
        buffer_add_byte(out, (uint8_t)((size >> shift & 0x7f) | (shift ? 0 : 0x80)));
}

static void put_text(Buffer *out, Bytes text)
{
    put_size(out, text.data ? text.size + 1 : 0);
    buffer_add(out, text.data, text.size);
}

static void put_lines(Buffer *out, const Bytecode *function)
{
    Buffer absolute = {0};
    size_t count = 0;
    put_size(out, (size_t)function->size);
    for (int i = 0; i < function->size; i++) {
        int step = function->lines[i] - (i ? function->lines[i - 1] : function->first_line);
        if (abs(step) >= -ABSOLUTE_LINE || (i && i % MAX_STEPS == 0)) {
            step = ABSOLUTE_LINE;
            put_size(&absolute, (size_t)i);
            put_size(&absolute, (size_t)function->lines[i]);
            count++;
        }
        buffer_add_byte(out, (uint8_t)step);
    }
    put_size(out, count);
    buffer_add(out, absolute.data, absolute.size);
    buffer_free(&absolute);
}

static void put_function(Buffer *out, Bytes source, const Bytecode *function)
{
    put_text(out, source);
    put_size(out, (size_t)function->first_line);
    put_size(out, (size_t)function->last_line);
    buffer_add_byte(out, function->parameter_count);
    buffer_add_byte(out, function->is_vararg);
    buffer_add_byte(out, function->register_count);
    put_size(out, (size_t)function->size);
    buffer_add(out, function->code, sizeof(uint32_t) * (size_t)function->size);
    put_size(out, (size_t)function->constant_count);
    for (int i = 0; i < function->constant_count; i++)
        buffer_add(out, function->constants[i].data, function->constants[i].size);
    put_size(out, (size_t)function->upvalue_count);
    buffer_add(out, function->captures, sizeof(Capture) * (size_t)function->upvalue_count);
    put_size(out, (size_t)function->inner_count);
    for (int i = 0; i < function->inner_count; i++)
        put_function(out, (Bytes){0}, &function->inner[i]);
    put_lines(out, function);
    put_size(out, (size_t)function->local_count);
    for (int i = 0; i < function->local_count; i++) {
        put_text(out, function->locals[i].name);
        put_size(out, (size_t)function->locals[i].start);
        put_size(out, (size_t)function->locals[i].end);
    }
    put_size(out, (size_t)function->upvalue_count);
    for (int i = 0; i < function->upvalue_count; i++)
        put_text(out, function->upvalue_names[i]);
}

void bytecode_write(Buffer *out, const uint8_t *header, Bytes source, const Bytecode *function)
{
    buffer_add(out, header, BYTECODE_HEADER_SIZE);
    buffer_add_byte(out, (uint8_t)function->upvalue_count);
    put_function(out, source, function);
}

void bytecode_push_constant(lua_State *lua, const Bytecode *function, int constant)
{
    Bytes rest = function->constants[constant];
    uint8_t tag = take_byte(&rest);
    lua_Integer integer;
    lua_Number number;
    if (tag == TAG_INTEGER && bytes_take(&rest, &integer, sizeof integer)) {
        lua_pushinteger(lua, integer);
    } else if (tag == TAG_FLOAT && bytes_take(&rest, &number, sizeof number)) {
        lua_pushnumber(lua, number);
    } else if (tag == TAG_SHORT_TEXT || tag == TAG_LONG_TEXT) {
        Bytes text = take_text(&rest);
        lua_pushlstring(lua, (const char *)text.data, text.size);
    } else if (tag == TAG_NIL) {
        lua_pushnil(lua);
    } else {
        lua_pushboolean(lua, tag == TAG_TRUE);
    }
}

bool bytecode_constant_is(const Bytecode *function, int constant, const char *short_text)
{
    Bytes rest = function->constants[constant];
    if (take_byte(&rest) != TAG_SHORT_TEXT)
        return false;
    Bytes text = take_text(&rest);
    return text.size == strlen(short_text) && bytes_start_with(text, short_text);
}

int bytecode_jump_target(const Bytecode *function, int at)
{
    Instruction op = instruction_decode(function->code[at]);
    if (op.operation == BC_JMP)
        return at + 1 + op.jump;
    if (op.operation == BC_FORLOOP || op.operation == BC_TFORLOOP)
        return at + 1 - op.long_operand;
    return op.operation == BC_FORPREP || op.operation == BC_TFORPREP ? at + 1 + op.long_operand
                                                                     : -1;
}
