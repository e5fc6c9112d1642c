/* lua.h includes this while Lua itself is compiled. It makes the calls that the daemon has its
 * linker redirect; script/library.c says why. */
#pragma once

double __wrap_pow(double x, double y);
int __wrap_snprintf(char *out, size_t size, const char *format, ...);

#define luai_numpow(L, a, b) ((void)L, (b) == 2 ? (a) * (a) : __wrap_pow(a, b))
#undef l_sprintf
#define l_sprintf(out, size, format, value) __wrap_snprintf(out, size, format, value)

/* On Windows, Lua would use hexadecimal conversions of its own, which round otherwise. */
#undef lua_strx2number
#undef lua_number2strx
#define lua_strx2number lua_str2number
#define lua_number2strx(L, out, size, format, value) ((void)L, l_sprintf(out, size, format, value))
