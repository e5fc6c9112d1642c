#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool command_choose_simd(Simd *simd, Error *err)
{
    return simd_choose(getenv("ANIMD_SIMD"), simd, err) || FAIL_IN(err, "ANIMD_SIMD: ");
}

int command_print(Buffer *result)
{
    buffer_add_byte(result, '\n');
    bool written = fwrite(result->data, 1, result->size, stdout) == result->size && !fflush(stdout);
    Error err;
    error_format(&err, "cannot write to standard output: %s", strerror(errno));
    buffer_free(result);
    return written ? EXIT_SUCCESS : command_failed(&err);
}
