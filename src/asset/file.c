#include "asset/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE_MIB = 2048 };

static bool fail_with_errno(Error *err)
{
    return FAIL(err, "%s", strerror(errno));
}

static bool read_open_file(Arena *arena, int file, Bytes *contents, Error *err)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return fail_with_errno(err);
    if (!S_ISREG(status.st_mode))
        return FAIL(err, "is %s", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    if (status.st_size > (int64_t)LARGEST_FILE_MIB << 20)
        return FAIL(err, "is larger than %d MiB", LARGEST_FILE_MIB);

    size_t expected = (size_t)status.st_size, size = 0;
    uint8_t *data = arena_take(arena, expected + 1);
    while (size < expected) {
        ssize_t got = read(file, data + size, expected - size);
        if (got == 0)
            break;
        if (got > 0)
            size += (size_t)got;
        else if (errno != EINTR)
            return fail_with_errno(err);
    }
    data[size] = 0;
    *contents = (Bytes){data, size};
    return true;
}

bool file_read(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool done = file < 0 ? fail_with_errno(err) : read_open_file(arena, file, contents, err);
    if (file >= 0)
        close(file);
    return done || FAIL_IN(err, "%.500s: ", path);
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_text(arena, ".");
    return arena_format(arena, "%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *path_join(Arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || !folder[0] || strcmp(folder, ".") == 0)
        return arena_text(arena, path);
    return arena_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                        path);
}
