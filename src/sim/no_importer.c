/* The library's asset/importer.h. It starts no processes. */
#include "asset/importer.h"

bool importer_convert(Arena *arena, const char *format, Bytes contents, Bytes *glb, Error *err)
{
    (void)arena;
    (void)contents;
    (void)glb;
    return FAIL(err,
                "the library reads no FBX or Collada; convert it with "
                "'animd-import %s < FILE > FILE.glb'",
                format);
}
