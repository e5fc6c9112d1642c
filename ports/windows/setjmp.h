/* Makes longjmp restore the registers without unwinding. Nothing here has destructors, and Wine's
 * unwinding can loop for ever on gcc's frames. */
#pragma GCC system_header
#include_next <setjmp.h>

#undef setjmp
#define setjmp(buffer) _setjmp(buffer, NULL)
