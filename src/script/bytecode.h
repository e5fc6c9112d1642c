/* A compiled Lua function, in the form that Lua 5.4 dumps and loads. */
#pragma once
#include <lua.h>

#include "base/arena.h"

enum { BYTECODE_HEADER_SIZE = 31 };

/* clang-format off */
/* Lua's operations, as its lopcodes.h describes them. */
enum {
    BC_MOVE, BC_LOADI, BC_LOADF, BC_LOADK, BC_LOADKX, BC_LOADFALSE, BC_LFALSESKIP, BC_LOADTRUE,
    BC_LOADNIL, BC_GETUPVAL, BC_SETUPVAL, BC_GETTABUP, BC_GETTABLE, BC_GETI, BC_GETFIELD,
    BC_SETTABUP, BC_SETTABLE, BC_SETI, BC_SETFIELD, BC_NEWTABLE, BC_SELF, BC_ADDI, BC_ADDK, BC_SUBK,
    BC_MULK, BC_MODK, BC_POWK, BC_DIVK, BC_IDIVK, BC_BANDK, BC_BORK, BC_BXORK, BC_SHRI, BC_SHLI,
    BC_ADD, BC_SUB, BC_MUL, BC_MOD, BC_POW, BC_DIV, BC_IDIV, BC_BAND, BC_BOR, BC_BXOR, BC_SHL,
    BC_SHR, BC_MMBIN, BC_MMBINI, BC_MMBINK, BC_UNM, BC_BNOT, BC_NOT, BC_LEN, BC_CONCAT, BC_CLOSE,
    BC_TBC, BC_JMP, BC_EQ, BC_LT, BC_LE, BC_EQK, BC_EQI, BC_LTI, BC_LEI, BC_GTI, BC_GEI, BC_TEST,
    BC_TESTSET, BC_CALL, BC_TAILCALL, BC_RETURN, BC_RETURN0, BC_RETURN1, BC_FORLOOP, BC_FORPREP,
    BC_TFORPREP, BC_TFORCALL, BC_TFORLOOP, BC_SETLIST, BC_CLOSURE, BC_VARARG, BC_VARARGPREP,
};
/* clang-format on */

enum { MAX_OPERAND = 255, MAX_LONG_OPERAND = (1 << 17) - 1 };

/* What is added to a signed operand. */
enum {
    OPERAND_BIAS = MAX_OPERAND / 2,
    INTEGER_BIAS = MAX_LONG_OPERAND / 2,
    JUMP_BIAS = (1 << 24) - 1
};

typedef struct {
    int operation, a, b, c, long_operand, jump;
    bool is_constant; /* of `c`; for a test, the truth that it jumps on */
} Instruction;

static inline Instruction instruction_decode(uint32_t bits)
{
    return (Instruction){bits & 0x7f,       bits >> 7 & 0xff,  bits >> 16 & 0xff,
                         (int)(bits >> 24), (int)(bits >> 15), (int)(bits >> 7) - JUMP_BIAS,
                         bits >> 15 & 1};
}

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

void bytecode_push_constant(lua_State *lua, const Bytecode *function, int constant);
bool bytecode_constant_is(const Bytecode *function, int constant, const char *short_text);

/* Where the instruction at `at` may go, if not to the next. Otherwise -1. */
int bytecode_jump_target(const Bytecode *function, int at);
