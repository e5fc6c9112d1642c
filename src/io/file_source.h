/* Stands in for the disk, so that the files of a load can be recorded, or come from a recording. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

typedef struct FileSource FileSource;

/* The members do what file_read and file_exists promise. */
struct FileSource {
    bool (*read)(FileSource *source, Arena *arena, const char *path, Bytes *contents, Error *err);
    bool (*exists)(FileSource *source, const char *path);
};

/* Where this thread's files come from; NULL for the disk. */
extern _Thread_local FileSource *file_source;
