#include "os/system_memory.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"

static void read_small_file(const char *path, char *text, size_t room)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, room - 1);
    text[MAX(size, 0)] = 0;
    if (descriptor >= 0)
        close(descriptor);
}

/* In a container the group's path may not exist, and the mount's root is then that group. */
static uint64_t least_up_from(const char *root, const char *mount, const char *group,
                              const char *file)
{
    uint64_t least = UINT64_MAX;
    for (int length = (int)strlen(group); length >= 0; length--) {
        if (group[length] && group[length] != '/')
            continue;
        char path[PATH_MAX], text[32], *end;
        snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%.*s/%s", root, mount, length, group, file);
        read_small_file(path, text, sizeof text);
        uint64_t limit = strtoull(text, &end, 10);
        least = end == text ? least : MIN(least, limit);
    }
    return least;
}

uint64_t cgroup_memory_limit(const char *root)
{
    char path[PATH_MAX], lines[8192], *rest = lines;
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    read_small_file(path, lines, sizeof lines);
    uint64_t least = UINT64_MAX;
    /* Each line is ID:CONTROLLERS:PATH, and version 2 lists no controllers. */
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        uint64_t hard = UINT64_MAX, soft = UINT64_MAX;
        if (line && !*controllers) {
            hard = least_up_from(root, "", line, "memory.max");
            soft = least_up_from(root, "", line, "memory.high");
        } else if (line && strstr(controllers, "memory")) {
            hard = least_up_from(root, "/memory", line, "memory.limit_in_bytes");
        }
        least = MIN(least, MIN(hard, soft));
    }
    return least;
}

static uint64_t limit_or_none(const struct rlimit *limit)
{
    return limit->rlim_cur == RLIM_INFINITY ? UINT64_MAX : limit->rlim_cur;
}

MemorySizes system_memory_limits(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY}, data = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    uint64_t machine = uv_get_total_memory(), group = cgroup_memory_limit("");
    return (MemorySizes){machine ? MIN(machine, group) : group, limit_or_none(&space),
                         limit_or_none(&data)};
}

static int statm;

static void open_statm(void)
{
    statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
}

MemorySizes system_memory_used(void)
{
    enum { SIZE, RESIDENT, DATA = 5, FIELDS };
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, open_statm);
    char text[160] = "", *at = text;
    uint64_t bytes[FIELDS] = {0};
    bool was_read = pread(statm, text, sizeof text - 1, 0) > 0;
    for (int i = 0; was_read && i < FIELDS; i++)
        bytes[i] = strtoull(at, &at, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    return (MemorySizes){bytes[RESIDENT], bytes[SIZE], bytes[DATA]};
}

uint64_t thread_page_faults(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_minflt;
}

/* malloc_trim leaves the free end of each thread's arena, which by default may grow to 64 MiB. */
void heap_limit_slack(uint64_t bytes)
{
    enum { LEAST = 1 << 20, USUAL = 64 << 20 };
    if (bytes >= USUAL)
        return;
    int slack = MAX((int)bytes, LEAST);
    mallopt(M_TRIM_THRESHOLD, slack);
    mallopt(M_MMAP_THRESHOLD, slack / 2);
}

/* Each arena reserves 64 MiB at a time, and a block with a mapping of its own frees its addresses.
 */
void heap_fit_address_space(uint64_t limit)
{
    mallopt(M_ARENA_MAX, (int)CLAMP(limit >> 31, 1, 64));
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
}

uint64_t heap_trim(void)
{
    malloc_trim(0);
    return mallinfo2().fordblks;
}
