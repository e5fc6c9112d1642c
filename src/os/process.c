#include "os/process.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "os/fs_call.h"

/* The standard streams are files in memory, which unlike pipes never fill and make either side
 * wait. */
enum { STREAMS = 3, LIBRARY_MISSING = 127 };

static const char *find_program(Arena *arena, const char *program)
{
    char own[PATH_MAX];
    size_t size = sizeof own;
    if (uv_exepath(own, &size) != 0)
        return program;
    const char *beside = path_join(arena, path_folder(arena, own), program);
    return FS_CALL(access, beside, X_OK) == 0 ? beside : program;
}

static bool fill(int stream, Bytes contents)
{
    for (size_t done = 0; done < contents.size;) {
        ssize_t count = pwrite(stream, contents.data + done, contents.size - done, (off_t)done);
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* With a zero byte after it. */
static Bytes take_output(Arena *arena, int stream)
{
    off_t size = lseek(stream, 0, SEEK_END), done = 0;
    uint8_t *data = arena_take(arena, size < 0 ? 1 : (size_t)size + 1);
    for (ssize_t count = 1; done < size && count > 0; done += count > 0 ? count : 0)
        count = pread(stream, data + done, (size_t)(size - done), done);
    data[done] = 0;
    return (Bytes){data, (size_t)done};
}

/* Returns 0 or an errno. Not uv_spawn, which needs an event loop and takes over SIGCHLD. */
static int spawn_and_wait(const char *path, char *const *arguments, const int *streams, int *status)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    pid_t child;
    int cause = posix_spawnp(&child, path, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!cause && waitpid(child, status, 0) < 0 && errno == EINTR) {
    }
    return cause;
}

ProcessResult process_run(Arena *arena, const char *program, const char *argument, Bytes input)
{
    int streams[STREAMS], opened = 0, status = 0;
    while (opened < STREAMS && (streams[opened] = memfd_create(program, MFD_CLOEXEC)) >= 0)
        opened++;
    char *const arguments[] = {(char *)program, (char *)argument, NULL};
    bool is_ready = opened == STREAMS && fill(streams[STDIN_FILENO], input);
    int cause = is_ready ? spawn_and_wait(find_program(arena, program), arguments, streams, &status)
                         : errno;
    ProcessResult result = {.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0};
    result.is_missing = cause == ENOENT || result.exit_status == LIBRARY_MISSING;
    if (!is_ready || cause)
        result.failure = arena_text(arena, strerror(cause));
    else if (WIFSIGNALED(status))
        result.signal = arena_text(arena, strsignal(WTERMSIG(status)));
    else if (result.exit_status)
        result.errors = take_output(arena, streams[STDERR_FILENO]);
    else
        result.output = take_output(arena, streams[STDOUT_FILENO]);
    while (opened > 0)
        close(streams[--opened]);
    return result;
}
