/* A compiled Lua function, in the form that Lua 5.4 dumps and loads. Only what the write barriers
 * change is decoded. */
#pragma once
#include "base/arena.h"

enum { BYTECODE_HEADER_SIZE = 31 };

typedef struct {
    uint8_t is_local; /* of the enclosing function; otherwise one of its upvalues */
    uint8_t index, kind;
} Capture;

typedef struct {
    Bytes name;
    int start, end; /* instructions */
} LocalVariable;

typedef struct Bytecode Bytecode;
struct Bytecode {
    Bytes source; /* only the outermost has one */
    int first_line, last_line;
    uint8_t parameter_count, is_vararg, register_count;
    int size;
    uint32_t *code;
    int *lines; /* of each instruction */
    int constant_count;
    Bytes *constants; /* each as it was dumped */
    int upvalue_count;
    Capture *captures; /* this and the next have room for one more */
    Bytes *upvalue_names;
    int inner_count;
    Bytecode *inner;
    int local_count;
    LocalVariable *locals;
};

/* `dump` is from lua_dump, with debug information, and must outlast the result. */
Bytecode bytecode_read(Arena *arena, Bytes dump);

/* Adds what lua_load takes. `header` is the start of any dump. */
void bytecode_write(Buffer *out, const uint8_t *header, Bytes source, const Bytecode *function);

bool bytecode_constant_is(const Bytecode *function, int constant, const char *short_text);
