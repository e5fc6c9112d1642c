#include "../check.h"

#include <stdio.h>
#include <sys/stat.h>

#include "os/system_memory.h"

/* The limit in a new folder of files, given as paths and contents up to a NULL. */
static uint64_t limit_with(Arena *arena, const char *const *files)
{
    char root[] = "/tmp/animd-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    LIST(const char *) made = {0};
    LIST_PUSH(made, root);
    for (; *files; files += 2) {
        for (const char *end = files[0]; (end = strchr(end + 1, '/'));) {
            const char *folder = arena_format(arena, "%s/%.*s", root, (int)(end - *files), *files);
            if (mkdir(folder, 0700) == 0)
                LIST_PUSH(made, folder);
        }
        LIST_PUSH(made, arena_format(arena, "%s/%s", root, files[0]));
        FILE *file = fopen(made.items[made.count - 1], "w");
        fputs(files[1], file);
        fclose(file);
    }
    uint64_t limit = cgroup_memory_limit(root);
    while (made.count)
        remove(made.items[--made.count]);
    free(made.items);
    return limit;
}

#define LIMIT_WITH(...) limit_with(arena, (const char *const[]){__VA_ARGS__, NULL})

TEST(version_2_takes_the_least_of_a_group_and_its_ancestors)
{
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max",
                                "max\n", "sys/fs/cgroup/a/memory.max", "3000\n",
                                "sys/fs/cgroup/other/memory.max", "1\n"),
                     3000);
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "0::/a\n", "sys/fs/cgroup/a/memory.max",
                                "3000\n", "sys/fs/cgroup/a/memory.high", "2000\n"),
                     2000);
}

TEST(version_1_is_found_at_the_mounts_root_in_a_container)
{
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/abc\n0::/\n",
                                "sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n"),
                     4096);
}

TEST(without_a_limit_there_is_none)
{
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "0::/\nnonsense\n::\n"), UINT64_MAX);
    assert_int_equal(LIMIT_WITH("other", ""), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(version_2_takes_the_least_of_a_group_and_its_ancestors),
        CASE(version_1_is_found_at_the_mounts_root_in_a_container),
        CASE(without_a_limit_there_is_none),
    };
    return cmocka_run_group_tests_name("os/system_memory", tests, NULL, NULL);
}
