/* Runs another program to its end, with its input and output in memory. */
#pragma once
#include "base/arena.h"

typedef struct {
    const char *failure; /* why it could not be started, or NULL */
    bool is_missing;     /* the program, or a shared library that it needs */
    const char *signal;  /* a description of the one that ended it, or NULL */
    int exit_status;
    Bytes output, errors; /* each with a zero byte after it */
} ProcessResult;

/* Runs `program argument`. It is looked for beside this program, then on PATH. The result lives in
 * `arena`; its output is read only after a success, and its errors only after a failure. */
ProcessResult process_run(Arena *arena, const char *program, const char *argument, Bytes input);
