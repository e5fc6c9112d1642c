#include "asset/importer.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"

static const char PROGRAM[] = "animd-import";

/* Its standard streams are files in memory, which unlike pipes never fill and make either side
 * wait. */
enum { STREAMS = 3 };

static const char *find_program(Arena *arena)
{
    char own[PATH_MAX] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) <= 0)
        return PROGRAM;
    const char *beside = path_join(arena, path_folder(arena, own), PROGRAM);
    return access(beside, X_OK) == 0 ? beside : PROGRAM;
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

/* Returns 0, or why it could not start. */
static int run(const char *program, const char *format, const int *streams, int *status)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    char *const arguments[] = {(char *)PROGRAM, (char *)format, NULL};
    pid_t child;
    int fault = posix_spawnp(&child, program, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!fault && waitpid(child, status, 0) < 0 && errno == EINTR) {
    }
    return fault;
}

static bool convert(Arena *arena, const char *format, const int *streams, Bytes *glb, Error *err)
{
    enum { LIBRARY_MISSING = 127 };
    int status = 0, fault = run(find_program(arena), format, streams, &status);
    if (fault == ENOENT || (WIFEXITED(status) && WEXITSTATUS(status) == LIBRARY_MISSING))
        return FAIL(err,
                    "FBX and Collada need %s, beside animd or on PATH; install assimp "
                    "(apt install libassimp-dev) and run make again",
                    PROGRAM);
    if (fault)
        return FAIL(err, "cannot run %s: %s", PROGRAM, strerror(fault));
    if (WIFSIGNALED(status))
        return FAIL(err, "is damaged, or beyond assimp: %s ended with '%s'", PROGRAM,
                    strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0) {
        const char *message = (const char *)take_output(arena, streams[STDERR_FILENO]).data;
        return FAIL(err, "%.*s", (int)strcspn(message, "\n"), message);
    }
    *glb = take_output(arena, streams[STDOUT_FILENO]);
    return true;
}

bool importer_convert(Arena *arena, const char *format, Bytes contents, Bytes *glb, Error *err)
{
    int streams[STREAMS], opened = 0;
    while (opened < STREAMS && (streams[opened] = memfd_create(PROGRAM, MFD_CLOEXEC)) >= 0)
        opened++;
    bool done = opened == STREAMS && fill(streams[STDIN_FILENO], contents)
                    ? convert(arena, format, streams, glb, err)
                    : FAIL(err, "cannot run %s: %s", PROGRAM, strerror(errno));
    while (opened > 0)
        close(streams[--opened]);
    return done;
}
