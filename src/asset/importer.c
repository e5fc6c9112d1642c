#include "asset/importer.h"

#include <string.h>

#include "os/process.h"

static const char PROGRAM[] = "animd-import";

bool importer_convert(Arena *arena, const char *format, Bytes contents, Bytes *glb, Error *err)
{
    ProcessResult result = process_run(arena, PROGRAM, format, contents);
    if (result.is_missing)
        return FAIL(err,
                    "FBX and Collada need %s, beside animd or on PATH; install assimp "
                    "(apt install libassimp-dev) and run make again",
                    PROGRAM);
    if (result.failure)
        return FAIL(err, "cannot run %s: %s", PROGRAM, result.failure);
    if (result.signal)
        return FAIL(err, "is damaged, or beyond assimp: %s ended with '%s'", PROGRAM,
                    result.signal);
    if (result.exit_status != 0) {
        const char *message = (const char *)result.errors.data;
        return FAIL(err, "%.*s", (int)strcspn(message, "\n"), message);
    }
    *glb = result.output;
    return true;
}
