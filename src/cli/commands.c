#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "os/hair_device.h"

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

int command_open_hair_device(const Command *command, const char *choice, HairDevice **device)
{
    Error err;
    if (!hair_device_check_choice(choice, &err))
        return command_misused(command, "%s", err.message);
    return hair_device_open(choice, device, &err) ? EXIT_SUCCESS : command_failed(&err);
}
