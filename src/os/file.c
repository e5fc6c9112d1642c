#include "os/file.h"

#include <fnmatch.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "base/path.h"
#include "os/fs_call.h"

enum { MAX_FILE_MIB = 2048 };

/* libuv returns counts as int. */
static uv_buf_t chunk_of(const uint8_t *data, size_t size)
{
    return uv_buf_init((char *)data, (unsigned)MIN(size, (size_t)1 << 30));
}

/* Of `path`, or of `file` if that is NULL. */
static int get_status(const char *path, int file, uv_stat_t *status)
{
    uv_fs_t request;
    int result =
        path ? uv_fs_stat(NULL, &request, path, NULL) : uv_fs_fstat(NULL, &request, file, NULL);
    *status = result == 0 ? request.statbuf : (uv_stat_t){0};
    uv_fs_req_cleanup(&request);
    return result;
}

static bool check_regular(const uv_stat_t *status, Error *err)
{
    return S_ISREG(status->st_mode) ||
           FAIL(err, "is %s",
                S_ISDIR(status->st_mode) ? "a folder, where a file should be"
                                         : "not a regular file");
}

/* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
static int open_to_read(const char *path)
{
    return FS_CALL(open, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
}

static bool read_open_file(Arena *arena, int file, const Limits *limits, Bytes *contents,
                           Error *err)
{
    uv_stat_t status;
    if (!fs_check(get_status(NULL, file, &status), err) || !check_regular(&status, err) ||
        (limits && !limit_allows(limits, LIMIT_FILE, (int64_t)status.st_size, err)))
        return false;
    if (status.st_size > (uint64_t)MAX_FILE_MIB << 20)
        return FAIL(err, "is larger than %d MiB", MAX_FILE_MIB);

    size_t expected = (size_t)status.st_size, size = 0;
    uint8_t *data = arena_take(arena, expected + 1);
    while (size < expected) {
        uv_buf_t room = chunk_of(data + size, expected - size);
        int got = FS_CALL(read, file, &room, 1, -1);
        if (got == 0)
            break;
        if (got != UV_EINTR && !fs_check(got, err))
            return false;
        size += (size_t)MAX(got, 0);
    }
    data[size] = 0;
    *contents = (Bytes){data, size};
    return true;
}

bool file_read_limited(Arena *arena, const char *path, const Limits *limits, Bytes *contents,
                       Error *err)
{
    int file = open_to_read(path);
    bool done = fs_check(file, err) && read_open_file(arena, file, limits, contents, err);
    if (file >= 0)
        close(file);
    return done || FAIL_IN(err, "%.500s: ", path);
}

bool file_read(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    return file_read_limited(arena, path, NULL, contents, err);
}

bool file_exists(const char *path)
{
    uv_stat_t status;
    return get_status(path, -1, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_same(const char *path, const char *other)
{
    uv_stat_t a, b;
    return get_status(path, -1, &a) == 0 && get_status(other, -1, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

uint64_t file_stamp(const char *path)
{
    uv_stat_t status;
    if (get_status(path, -1, &status) < 0)
        return 0;
    return hash_bytes(hash_word(0, status.st_ino), &status.st_mtim, sizeof status.st_mtim);
}

char *file_real_path(Arena *arena, const char *path)
{
    uv_fs_t request;
    char *real =
        uv_fs_realpath(NULL, &request, path, NULL) == 0 ? arena_text(arena, request.ptr) : NULL;
    uv_fs_req_cleanup(&request);
    return real;
}

static bool write_all(int file, Bytes bytes, Error *err)
{
    while (bytes.size) {
        uv_buf_t chunk = chunk_of(bytes.data, bytes.size);
        int written = FS_CALL(write, file, &chunk, 1, -1);
        if (!fs_check(written, err))
            return false;
        bytes = (Bytes){bytes.data + written, bytes.size - (size_t)written};
    }
    return true;
}

/* Not mkstemp, whose file only its owner may read. */
static int create_temporary(Arena *arena, const char *folder, const char **path)
{
    for (int attempt = 0;; attempt++) {
        *path = arena_format(arena, "%s/.animd-%ld-%d.tmp", folder, (long)uv_os_getpid(), attempt);
        int file = FS_CALL(open, *path, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (file != UV_EEXIST)
            return file;
    }
}

bool file_is_temporary(const char *name)
{
    return fnmatch(".animd-*.tmp", name, 0) == 0;
}

/* Some file systems cannot, and a folder that may only be written cannot be opened. */
bool file_sync_folder(const char *path, Error *err)
{
    int folder = FS_CALL(open, path, O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return folder == UV_EACCES || fs_check(folder, err);
    int result = FS_CALL(fsync, folder);
    close(folder);
    return result == UV_EINVAL || result == UV_ENOTSUP || fs_check(result, err);
}

bool file_fail_to_create(const char *path, int cause, Error *err)
{
    Arena arena = {0};
    const char *folder = path_folder(&arena, path);
    if (cause == ENOENT && FS_CALL(access, folder, F_OK) != 0)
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
    uv_stat_t old;
    bool exists = get_status(path, -1, &old) == 0;
    if (exists && !check_regular(&old, err))
        return false;
    const char *folder = path_folder(arena, path), *temporary;
    int file = create_temporary(arena, folder, &temporary);
    if (file < 0)
        return file_fail_to_create(path, -file, err);
    if (exists)
        FS_CALL(fchmod, file, (int)(old.st_mode & 0777));
    bool done = write_all(file, contents, err) && fs_check(FS_CALL(fsync, file), err) &&
                fs_check(FS_CALL(rename, temporary, path), err);
    close(file);
    if (!done)
        FS_CALL(unlink, temporary);
    return done && file_sync_folder(folder, err);
}

bool file_write(const char *path, Bytes contents, Error *err)
{
    /* Ctrl-C would otherwise end the process and leave the temporary file. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    Arena arena = {0};
    const char *linked = file_real_path(&arena, path);
    bool done = replace_file(&arena, linked ? linked : path, contents, err);
    arena_free(&arena);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return done || FAIL_IN(err, "cannot write %.500s: ", path);
}

/* Not fstat, after which Linux stores a new time of change at the next write. */
static bool patch_open_file(int file, FilePatch patch, Error *err)
{
    off_t offset = (off_t)patch.offset, size = lseek(file, 0, SEEK_END);
    if (size < 0 || lseek(file, offset, SEEK_SET) < 0)
        return FAIL(err, "%s", strerror(errno));
    if (size < offset)
        return FAIL(err, "it has been cut short");
    if (patch.truncates && size > offset &&
        !(fs_check(FS_CALL(ftruncate, file, offset), err) &&
          fs_check(FS_CALL(fdatasync, file), err)))
        return false;
    return write_all(file, patch.bytes, err) &&
           (!patch.syncs || fs_check(FS_CALL(fdatasync, file), err));
}

/* The file is opened each time, so a thousand of them take no descriptors, and the bytes cannot go
 * to one that has been removed. */
bool file_patch(const char *path, FilePatch patch, Error *err)
{
    int file = FS_CALL(open, path, O_WRONLY | O_NONBLOCK, 0);
    bool done = fs_check(file, err) && patch_open_file(file, patch, err);
    if (file >= 0)
        close(file);
    return done || FAIL_IN(err, "cannot write %.500s: ", path);
}

bool file_remove(const char *path, Error *err)
{
    int result = FS_CALL(unlink, path);
    if (result != UV_ENOENT && !fs_check(result, err))
        return FAIL_IN(err, "cannot remove %.500s: ", path);
    Arena arena = {0};
    bool synced = file_sync_folder(path_folder(&arena, path), err);
    arena_free(&arena);
    return synced || FAIL_IN(err, "cannot remove %.500s: ", path);
}

static bool map_open_file(int file, Bytes *bytes, Error *err)
{
    uv_stat_t status;
    if (!fs_check(get_status(NULL, file, &status), err))
        return false;
    if (!S_ISREG(status.st_mode))
        return FAIL(err, "is not a regular file");
    size_t size = (size_t)status.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (data == MAP_FAILED)
        return FAIL(err, "%s", strerror(errno));
    *bytes = (Bytes){data, size};
    return true;
}

bool file_map(const char *path, Bytes *bytes, Error *err)
{
    int file = open_to_read(path);
    bool mapped = fs_check(file, err) && map_open_file(file, bytes, err);
    if (file >= 0)
        close(file);
    return mapped;
}

void file_unmap(Bytes bytes)
{
    if (bytes.size)
        munmap((void *)bytes.data, bytes.size);
}

static bool is_used(int file)
{
    uv_stat_t status;
    return get_status(NULL, file, &status) == 0 && S_ISREG(status.st_mode) &&
           (status.st_size > 0 || (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK));
}

bool append_file_create(AppendFile *file, const char *path, bool *taken, Error *err)
{
    *taken = false;
    file->descriptor = FS_CALL(open, path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY, 0666);
    if (file->descriptor < 0)
        return file_fail_to_create(path, -file->descriptor, err);
    *taken = is_used(file->descriptor);
    if (*taken)
        close(file->descriptor);
    return !*taken ||
           FAIL(err, "it exists, and is never overwritten; remove it or choose another name");
}

bool append_file_write(AppendFile file, Bytes bytes, Error *err)
{
    return write_all(file.descriptor, bytes, err);
}

bool append_file_close(AppendFile file, bool keep, Error *err)
{
    int result = keep ? FS_CALL(fsync, file.descriptor) : FS_CALL(ftruncate, file.descriptor, 0);
    close(file.descriptor);
    /* A pipe can be neither flushed nor emptied. */
    return result == UV_EINVAL || fs_check(result, err);
}
