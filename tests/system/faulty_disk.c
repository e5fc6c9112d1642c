/* Preloaded into a daemon, to stand in for its disk: see faulty_disk.py. It syncs nothing, and
 * instead notes in the folder $FAULTY_DISK what a power cut would leave. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX];
} Path;

static Path own(const char *name, unsigned long inode)
{
    Path path;
    snprintf(path.text, sizeof path.text, inode ? "%s/%s%lu" : "%s/%s", getenv("FAULTY_DISK"), name,
             inode);
    return path;
}

static Path link_to(int file)
{
    Path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file);
    return path;
}

static bool has_fault(const char *name)
{
    return access(own(name, 0).text, F_OK) == 0;
}

static bool is_state(int file)
{
    Path target = {0};
    const char *state = getenv("FAULTY_STATE");
    return readlink(link_to(file).text, target.text, sizeof target.text - 1) > 0 &&
           strncmp(target.text, state, strlen(state)) == 0;
}

/* The last write before the disk is full is a short one. */
ssize_t write(int file, const void *data, size_t size)
{
    static _Thread_local bool was_short;
    ssize_t (*real)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
    if (!has_fault("full") || !is_state(file))
        return real(file, data, size);
    if ((was_short = !was_short && size > 1))
        return real(file, data, size / 2);
    errno = ENOSPC;
    return -1;
}

/* A link keeps the file's number from going to another. */
static void keep_contents(int file, FILE *out, unsigned long inode)
{
    linkat(AT_FDCWD, link_to(file).text, AT_FDCWD, own("link", inode).text, AT_SYMLINK_FOLLOW);
    FILE *in = fopen(link_to(file).text, "rb");
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, in)) > 0;)
        fwrite(block, 1, size, out);
    fclose(in);
}

static void keep_names(int file, FILE *out)
{
    DIR *folder = opendir(link_to(file).text);
    for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if (entry->d_type == DT_REG && entry->d_name[0] != '.')
            fprintf(out, "%lu %s\n", (unsigned long)entry->d_ino, entry->d_name);
    }
    closedir(folder);
}

int fsync(int file)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct stat status;
    if (!is_state(file) || fstat(file, &status) != 0)
        return 0;
    while (has_fault("stalled"))
        usleep(1000);
    if (has_fault("broken")) {
        errno = EIO;
        return -1;
    }
    pthread_mutex_lock(&lock);
    FILE *out = fopen(own("next", 0).text, "wb");
    bool is_folder = S_ISDIR(status.st_mode);
    if (is_folder)
        keep_names(file, out);
    else
        keep_contents(file, out, status.st_ino);
    fclose(out);
    rename(own("next", 0).text, (is_folder ? own("names", 0) : own("file", status.st_ino)).text);
    out = fopen(own("syncs", 0).text, "a");
    fputc('.', out);
    fclose(out);
    pthread_mutex_unlock(&lock);
    return 0;
}

int fdatasync(int file)
{
    return fsync(file);
}
