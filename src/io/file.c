#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/allowed_roots.h"
#include "io/file_source.h"

enum { MAX_FILE_MIB = 2048 };

static bool fail_with_errno(Error *err)
{
    return FAIL(err, "%s", strerror(errno));
}

static bool check_regular(const struct stat *status, Error *err)
{
    return S_ISREG(status->st_mode) ||
           FAIL(err, "is %s",
                S_ISDIR(status->st_mode) ? "a folder, where a file should be"
                                         : "not a regular file");
}

static bool read_open_file(Arena *arena, int file, Bytes *contents, Error *err)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return fail_with_errno(err);
    if (!check_regular(&status, err))
        return false;
    if (!allowed_roots_check_size(status.st_size, err))
        return false;
    if (status.st_size > (int64_t)MAX_FILE_MIB << 20)
        return FAIL(err, "is larger than %d MiB", MAX_FILE_MIB);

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
    if (file_source)
        return file_source->read(file_source, arena, path, contents, err);
    if (!allowed_roots_check_path(path, err))
        return FAIL_IN(err, "%.500s: ", path);
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool done = file < 0 ? fail_with_errno(err) : read_open_file(arena, file, contents, err);
    if (file >= 0)
        close(file);
    return done || FAIL_IN(err, "%.500s: ", path);
}

bool file_exists(const char *path)
{
    if (file_source)
        return file_source->exists(file_source, path);
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool write_durably(int file, Bytes contents)
{
    while (contents.size > 0) {
        ssize_t written = write(file, contents.data, contents.size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            contents = (Bytes){contents.data + written, contents.size - (size_t)written};
    }
    return fsync(file) == 0;
}

/* Not mkstemp, whose file only its owner may read. */
static int create_draft(Arena *arena, const char *folder, const char **path)
{
    for (int attempt = 0;; attempt++) {
        *path = arena_format(arena, "%s/.animd-%ld-%d.tmp", folder, (long)getpid(), attempt);
        int file = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

/* Makes a rename last. Some file systems cannot, and the file is in place by now anyway. */
static void sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

bool file_fail_to_create(const char *path, Error *err)
{
    int cause = errno;
    Arena arena = {0};
    const char *folder = path_folder(&arena, path);
    if (cause == ENOENT && access(folder, F_OK) != 0)
        error_format(err, "there is no folder '%.300s'; make it first", folder);
    else
        error_format(err, "%s%s", strerror(cause),
                     cause == EACCES || cause == EROFS ? "; choose a place that you may write to"
                                                       : "");
    arena_free(&arena);
    return false;
}

static bool replace_file(Arena *arena, const char *path, Bytes contents, Error *err)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !check_regular(&old, err))
        return false;
    const char *folder = path_folder(arena, path), *draft;
    int file = create_draft(arena, folder, &draft);
    if (file < 0)
        return file_fail_to_create(path, err);
    if (exists)
        fchmod(file, old.st_mode & 0777);
    bool done = (write_durably(file, contents) && rename(draft, path) == 0) || fail_with_errno(err);
    close(file);
    if (done)
        sync_folder(folder);
    else
        unlink(draft);
    return done;
}

bool file_write(const char *path, Bytes contents, Error *err)
{
    /* Ctrl-C or a size limit would otherwise end the process with the draft left behind. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    Arena arena = {0};
    char *linked = realpath(path, NULL);
    bool done = replace_file(&arena, linked ? linked : path, contents, err);
    free(linked);
    arena_free(&arena);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return done || FAIL_IN(err, "cannot write %.500s: ", path);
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

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_join(Arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || !folder[0] || strcmp(folder, ".") == 0)
        return arena_text(arena, path);
    return arena_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                        path);
}

bool path_has_ending(const char *path, const char *ending)
{
    const char *own = strrchr(path, '.');
    return own && strcasecmp(own, ending) == 0;
}
