#include "os/resources.h"

#include <sys/resource.h>
#include <time.h>
#include <uv.h>

#include "base/memory.h"

uint64_t process_cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

size_t process_resident_bytes(void)
{
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    return resident;
}

uint64_t process_raise_open_file_limit(uint64_t wanted)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {MIN(wanted, limit.rlim_max), limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        return raised.rlim_cur;
    return limit.rlim_cur;
}
