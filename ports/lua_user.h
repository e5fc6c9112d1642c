/* lua.h includes this while Lua itself is compiled. It makes the calls that the daemon has its
 * linker redirect; script/library.c says why. */
#pragma once
#include "hex_float.h"

double __wrap_pow(double x, double y);
int __wrap_snprintf(char *out, size_t size, const char *format, ...);

#define luai_numpow(L, a, b) ((void)L, (b) == 2 ? (a) * (a) : __wrap_pow(a, b))
#undef l_sprintf
#define l_sprintf(out, size, format, value) __wrap_snprintf(out, size, format, value)

/* On Windows, Lua would read hexadecimal numerals by itself, and round them otherwise. */
#undef lua_strx2number
#define lua_strx2number lua_str2number

#undef lua_number2strx
#define lua_number2strx(L, out, size, format, value)                                               \
    ((void)L, hex_float_format(out, size, format, value))

/* script/library.c replaces or removes these, so the C library's need not be linked. */
#ifdef lmathlib_c
#define UNUSED_RESULT(...) 0.0
#define sin UNUSED_RESULT
#define cos UNUSED_RESULT
#define tan UNUSED_RESULT
#define asin UNUSED_RESULT
#define acos UNUSED_RESULT
#define atan2 UNUSED_RESULT
#define sinh UNUSED_RESULT
#define cosh UNUSED_RESULT
#define tanh UNUSED_RESULT
#define exp UNUSED_RESULT
#define pow UNUSED_RESULT
#define log UNUSED_RESULT
#define log2 UNUSED_RESULT
#define log10 UNUSED_RESULT
/* musl sets no exponent for an infinity or a NaN. */
#define frexp(x, exponent) (*(exponent) = 0, frexp(x, exponent))
#endif

/* Lua casts a position in a string to size_t, where 2^32 would wrap around to the start. All of the
 * string library's optional integers are positions, and of the others only str_sub's. */
#if defined(lstrlib_c) && __SIZEOF_SIZE_T__ == 4
static inline long long clamp_position(long long position)
{
    return position < INT_MAX ? position : INT_MAX;
}

#define luaL_optinteger(...) clamp_position(luaL_optinteger(__VA_ARGS__))
#define luaL_checkinteger(...)                                                                     \
    (strcmp(__func__, "str_sub") ? luaL_checkinteger(__VA_ARGS__)                                  \
                                 : clamp_position(luaL_checkinteger(__VA_ARGS__)))
#endif
