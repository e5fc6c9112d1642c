/* The parts of Lua's standard library that must be replaced in C to give the same results on every
 * run and machine, and to be stoppable. */
#include <lualib.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "math/exact.h"
#include "script/callback.h"
#include "script/errors.h"
#include "script/interpreter.h"
#include "script/library.h"
#include "script/serial.h"
#include "script/sorted_pairs.h"
#include "script/watchdog.h"

/* The linker sends Lua's `^` here. */
double __wrap_pow(double x, double y);
double __wrap_pow(double x, double y)
{
    return exact_pow(x, y);
}

/* The sign of a NaN depends on the processor, so it is left out of Lua's text for a number. */
PRINTF_LIKE(3, 0) static int format_text(char *out, size_t size, const char *format, va_list args)
{
    int length = vsnprintf(out, size, format, args);
    if (length != 4 || size <= 4 || strcmp(out, "-nan") != 0 || strcmp(format, LUA_NUMBER_FMT) != 0)
        return length;
    memcpy(out, "nan", sizeof "nan");
    return 3;
}

/* `..` calls one of these two, by how liblua was built, and the linker sends both here. */
PRINTF_LIKE(3, 4) int __wrap_snprintf(char *out, size_t size, const char *format, ...);
int __wrap_snprintf(char *out, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = format_text(out, size, format, args);
    va_end(args);
    return length;
}

PRINTF_LIKE(5, 6)
int __wrap___snprintf_chk(char *out, size_t size, int flag, size_t room, const char *format, ...);
int __wrap___snprintf_chk(char *out, size_t size, int flag, size_t room, const char *format, ...)
{
    (void)flag;
    if (size > room)
        abort();
    va_list args;
    va_start(args, format);
    int length = format_text(out, size, format, args);
    va_end(args);
    return length;
}

lua_Alloc __real_lua_getallocf(lua_State *lua, void **context);

static void *allocate_or_collect(void *lua, void *block, size_t old_size, size_t size)
{
    void *context;
    lua_Alloc allocate = __real_lua_getallocf(lua, &context);
    void *moved = allocate(context, block, old_size, size);
    if (moved || !size)
        return moved;
    lua_gc(lua, LUA_GCCOLLECT);
    return allocate(context, block, old_size, size);
}

/* Lua collects garbage before it gives up for lack of memory, except where its library builds a
 * string. That code calls lua_getallocf, which the linker sends here. */
lua_Alloc __wrap_lua_getallocf(lua_State *lua, void **context);
lua_Alloc __wrap_lua_getallocf(lua_State *lua, void **context)
{
    *context = lua;
    return allocate_or_collect;
}

static const struct {
    const char *name;
    double (*function)(double);
} unary[] = {{"sin", exact_sin},   {"cos", exact_cos},   {"tan", exact_tan},
             {"asin", exact_asin}, {"acos", exact_acos}, {"exp", exact_exp}};

static int math_unary(lua_State *lua)
{
    lua_pushnumber(
        lua, unary[lua_tointeger(lua, lua_upvalueindex(1))].function(luaL_checknumber(lua, 1)));
    return 1;
}

UnaryFunction *library_unary(lua_State *lua, int index)
{
    if (lua_tocfunction(lua, index) != math_unary)
        return NULL;
    lua_getupvalue(lua, index, 1);
    lua_Integer which = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return unary[which].function;
}

static int math_atan(lua_State *lua)
{
    lua_pushnumber(lua, exact_atan2(luaL_checknumber(lua, 1), luaL_optnumber(lua, 2, 1)));
    return 1;
}

static int math_log(lua_State *lua)
{
    double x = luaL_checknumber(lua, 1);
    lua_pushnumber(lua, lua_isnoneornil(lua, 2) ? exact_log(x)
                                                : exact_log_base(x, luaL_checknumber(lua, 2)));
    return 1;
}

/* From 0 to `most`, for ranges that are too wide for a double. */
static uint64_t draw_wide(uint64_t *state, uint64_t most)
{
    uint64_t drawn;
    do
        drawn = random_bits(state) >> __builtin_clzll(most);
    while (drawn > most);
    return drawn;
}

int library_random(lua_State *lua, uint64_t *state, int first)
{
    script_require_writable(lua, "draw a random number");
    if (lua_isnoneornil(lua, first)) {
        lua_pushnumber(lua, random_next(state));
        return 1;
    }
    bool both = !lua_isnoneornil(lua, first + 1);
    lua_Integer low = both ? luaL_checkinteger(lua, first) : 1,
                high = luaL_checkinteger(lua, first + both);
    if (!both && high == 0) {
        low = LUA_MININTEGER;
        high = LUA_MAXINTEGER;
    }
    if (low > high)
        script_fail(lua, "the range of a random number, from %lld to %lld, is empty", low, high);
    uint64_t most = (uint64_t)high - (uint64_t)low;
    uint64_t drawn = most < 1ull << 53 ? (uint64_t)(random_next(state) * (double)(most + 1))
                                       : draw_wide(state, most);
    uint64_t result = (uint64_t)low + MIN(drawn, most);
    lua_pushinteger(lua, (lua_Integer)result);
    return 1;
}

static uint64_t *shared_generator(lua_State *lua)
{
    Script *script = script_of(lua);
    if (!script->world)
        return &script->definition.random;
    script_interact(lua, PARTY_WORLD);
    return &script->world->random;
}

static int math_random(lua_State *lua)
{
    return library_random(lua, shared_generator(lua), 1);
}

static int math_randomseed(lua_State *lua)
{
    script_require_writable(lua, "seed the generator");
    double seed = luaL_optnumber(lua, 1, 0);
    *shared_generator(lua) = hash_bytes(0, &seed, sizeof seed);
    return 0;
}

static int print_line(lua_State *lua)
{
    script_log(script_of(lua), LOG_INFO, luaL_checkstring(lua, 1));
    return 0;
}

/* Lua runs the handler of an error from a hook with hooks off, where nothing could stop it. */
static int handle_unless_stopping(lua_State *lua)
{
    lua_settop(lua, 1);
    if (!watchdog_is_stopping()) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_insert(lua, 1);
        lua_call(lua, 1, 1);
    }
    return 1;
}

static int call_with_handler(lua_State *lua)
{
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_pushvalue(lua, 2);
    lua_pushcclosure(lua, handle_unless_stopping, 1);
    lua_copy(lua, 1, 2);
    lua_replace(lua, 1);
    lua_pushboolean(lua, true);
    lua_insert(lua, 2);
    lua_pushboolean(lua, lua_pcall(lua, lua_gettop(lua) - 3, LUA_MULTRET, 1) == LUA_OK);
    lua_replace(lua, 2);
    return lua_gettop(lua) - 1;
}

static void replace_math(lua_State *lua)
{
    /* The names set to NULL are Lua 5.3's, which some builds keep, and which use the C library. */
    static const luaL_Reg replaced[] = {{"atan", math_atan},     {"log", math_log},
                                        {"random", math_random}, {"randomseed", math_randomseed},
                                        {"sinh", NULL},          {"cosh", NULL},
                                        {"tanh", NULL},          {"log10", NULL},
                                        {"pow", NULL},           {"atan2", NULL}};
    lua_getglobal(lua, LUA_MATHLIBNAME);
    for (int i = 0; i < COUNT_OF(replaced); i++) {
        if (replaced[i].func)
            lua_pushcfunction(lua, replaced[i].func);
        else
            lua_pushnil(lua);
        lua_setfield(lua, -2, replaced[i].name);
    }
    for (int i = 0; i < COUNT_OF(unary); i++) {
        lua_pushinteger(lua, i);
        lua_pushcclosure(lua, math_unary, 1);
        lua_setfield(lua, -2, unary[i].name);
    }
    lua_pop(lua, 1);
}

static void replace_functions(lua_State *lua, const char *library, const luaL_Reg *functions)
{
    lua_getglobal(lua, library);
    luaL_setfuncs(lua, functions, 0);
    lua_pop(lua, 1);
}

/* When a weak table loses an entry depends on the collector, so all tables are kept strong. Lua has
 * no switch for that, and a metatable can gain `__mode` at any time. So the interned name that the
 * collector looks for is overwritten, which makes a script's "__mode" another string. */
static void disable_weak_tables(lua_State *lua)
{
    memcpy((char *)lua_pushliteral(lua, "__mode"), "\xff\xfe\x01\xfd\x02\xfc", strlen("__mode"));
    lua_pop(lua, 1);
}

void library_number_functions(lua_State *lua)
{
    int table = lua_gettop(lua), count = sorted_push_keys(lua, table);
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(lua, table + 1, i);
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, table) == LUA_TFUNCTION && !serial_exists(lua, -1)) {
            lua_pushcclosure(lua, lua_tocfunction(lua, -1), 1);
            lua_rawset(lua, table);
        }
        lua_settop(lua, table + 1);
    }
    lua_pop(lua, 1);
}

void library_open(lua_State *lua)
{
    /* These globals are the built-in modules'. A user's script gets a choice of them. */
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},        {LUA_TABLIBNAME, luaopen_table},
        {LUA_STRLIBNAME, luaopen_string}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8},  {LUA_DBLIBNAME, luaopen_debug}};
    for (int i = 0; i < COUNT_OF(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
    replace_math(lua);
    replace_functions(lua, LUA_STRLIBNAME, string_library);
    replace_functions(lua, LUA_TABLIBNAME, table_library);
    lua_register(lua, "print", print_line);
    lua_register(lua, "xpcall", call_with_handler);
    lua_register(lua, "pairs", sorted_pairs);
    lua_register(lua, "next", sorted_next);
    for (int i = 0; i < COUNT_OF(libraries); i++) {
        lua_getglobal(lua, libraries[i].name);
        library_number_functions(lua);
        lua_pop(lua, 1);
    }
    disable_weak_tables(lua);
}
