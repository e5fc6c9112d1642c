#include "scheduler/state_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/file.h"
#include "os/log.h"
#include "scheduler/save_names.h"
#include "session/session_save.h"

/* What file_read will take. */
static const size_t MAX_SAVE = (size_t)2047 << 20;

struct StateFolder {
    char *path;
    DIR *entries; /* held open for its lock */
    uint64_t interval;
    Threads *threads, *writer;
    uv_mutex_t lock;
    bool drained;
};

struct SaveJob {
    JobWaiter turn; /* on the writer, and then back in the world's queue */
    StateFolder *folder;
    char *world;
    WorldRunner *runner; /* NULL for a removal */
    SaveWriter *saving;
    SaveResult outcome;
    JobLock done;
    atomic_int references;
};

static bool lock_folder(StateFolder *folder, Error *err)
{
    if ((mkdir(folder->path, 0700) != 0 && errno != EEXIST) ||
        access(folder->path, R_OK | W_OK) != 0)
        return file_fail_to_create(folder->path, err);
    folder->entries = opendir(folder->path);
    if (folder->entries && flock(dirfd(folder->entries), LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return FAIL(err, "another daemon is using it; give each a folder of its own");
    return FAIL(err, "%s", errno == ENOTDIR ? "it is a file; name a folder" : strerror(errno));
}

/* Those of file_write, which a crash has left behind. */
static void remove_drafts(const StateFolder *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder->entries)) != NULL;) {
        if (fnmatch(".animd-*.tmp", entry->d_name, 0) == 0)
            unlinkat(dirfd(folder->entries), entry->d_name, 0);
    }
}

StateFolder *state_folder_open(const char *path, double interval, Threads *threads, Error *err)
{
    StateFolder *folder = memory_new(sizeof *folder);
    *folder = (StateFolder){memory_copy_text(path), .interval = (uint64_t)(interval * 1e9),
                            .threads = threads};
    uv_mutex_init(&folder->lock);
    folder->writer = lock_folder(folder, err) ? threads_new(1, err) : NULL;
    if (!folder->writer) {
        error_prepend(err, "cannot keep state in %.300s: ", path);
        state_folder_close(folder);
        return NULL;
    }
    remove_drafts(folder);
    return folder;
}

void state_folder_drain(StateFolder *folder)
{
    uv_mutex_lock(&folder->lock);
    bool was_drained = folder->drained;
    folder->drained = true;
    uv_mutex_unlock(&folder->lock);
    if (!was_drained)
        threads_finish(folder->writer);
}

void state_folder_close(StateFolder *folder)
{
    if (!folder)
        return;
    if (folder->writer) {
        state_folder_drain(folder);
        threads_free(folder->writer);
    }
    if (folder->entries)
        closedir(folder->entries);
    uv_mutex_destroy(&folder->lock);
    free(folder->path);
    free(folder);
}

char *state_folder_path(const StateFolder *folder, const char *world, Arena *arena)
{
    return path_join(arena, folder->path, save_file_name(world, arena));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

PathList state_folder_list(const StateFolder *folder)
{
    PathList worlds = {0};
    Arena arena = {0};
    rewinddir(folder->entries);
    for (const struct dirent *entry; (entry = readdir(folder->entries)) != NULL;) {
        const char *world = save_world_name(entry->d_name, &arena);
        if (world)
            LIST_PUSH(worlds, memory_copy_text(world));
    }
    if (worlds.count)
        qsort(worlds.items, (size_t)worlds.count, sizeof(char *), compare_names);
    arena_free(&arena);
    return worlds;
}

static bool write_save(const char *path, const SaveWriter *saving, SaveResult *outcome)
{
    Buffer save = {0};
    saving_write(saving, &save);
    outcome->size = save.size;
    bool written = save.size <= MAX_SAVE
                       ? file_write(path, buffer_bytes(&save), &outcome->error)
                       : FAIL(&outcome->error, "cannot write %.500s: it would pass 2 GiB", path);
    buffer_free(&save);
    return written;
}

static bool remove_save(const StateFolder *folder, const char *path, Error *err)
{
    if (unlink(path) != 0 && errno != ENOENT)
        return FAIL(err, "cannot remove %.500s: %s", path, strerror(errno));
    fsync(dirfd(folder->entries));
    return true;
}

/* With no `saving`, removes the world's save. */
static SaveResult store(const StateFolder *folder, const char *world, const SaveWriter *saving)
{
    Arena arena = {0};
    SaveResult outcome = {0};
    const char *path = state_folder_path(folder, world, &arena);
    outcome.failed =
        saving ? !write_save(path, saving, &outcome) : !remove_save(folder, path, &outcome.error);
    if (outcome.failed)
        log_for_world(world, LOG_ERROR, outcome.error.message);
    arena_free(&arena);
    return outcome;
}

static void release(SaveJob *storing)
{
    if (atomic_fetch_sub(&storing->references, 1) > 1)
        return;
    job_lock_free(&storing->done);
    free(storing->world);
    free(storing);
}

/* A saving shares the world's history, so only its holder may free one. */
static void run_tidying(Job *job)
{
    SaveJob *storing = CONTAINER_OF(job, SaveJob, turn.job);
    WorldRunner *runner = storing->runner;
    if (!job_lock_enter(&runner->gate, &storing->turn))
        return;
    saving_free(storing->saving);
    runner->saves.under_way--;
    if (storing->outcome.failed)
        runner->saves.fingerprint = 0;
    job_lock_leave(&runner->gate);
    runner_release(runner);
    release(storing);
}

static void conclude(SaveJob *storing)
{
    job_lock_leave(&storing->done);
    storing->turn.job.run = run_tidying;
    if (storing->runner)
        threads_post(storing->folder->threads, &storing->turn.job);
    else
        release(storing);
}

static void run_storing(Job *job)
{
    SaveJob *storing = CONTAINER_OF(job, SaveJob, turn.job);
    storing->outcome = store(storing->folder, storing->world, storing->saving);
    conclude(storing);
}

static void run_refusal(Job *job)
{
    SaveJob *storing = CONTAINER_OF(job, SaveJob, turn.job);
    storing->outcome = (SaveResult){true, {"the daemon is stopping"}, 0};
    conclude(storing);
}

static SaveJob *begin(StateFolder *folder, const char *world, WorldRunner *runner)
{
    SaveJob *storing = memory_new(sizeof *storing);
    *storing = (SaveJob){.folder = folder,
                         .world = memory_copy_text(world),
                         .runner = runner ? runner_retain(runner) : NULL,
                         .saving = runner ? saving_begin(runner->session) : NULL};
    atomic_init(&storing->references, 2);
    job_lock_init(&storing->done, folder->threads, true);
    uv_mutex_lock(&folder->lock);
    storing->turn.job.run = folder->drained ? run_refusal : run_storing;
    threads_post(folder->drained ? folder->threads : folder->writer, &storing->turn.job);
    uv_mutex_unlock(&folder->lock);
    return storing;
}

static SaveJob *begin_save(StateFolder *folder, WorldRunner *runner, uint64_t fingerprint)
{
    runner->saves.under_way++;
    runner->saves.fingerprint = fingerprint;
    return begin(folder, runner->session->name, runner);
}

SaveJob *state_folder_save(StateFolder *folder, WorldRunner *runner)
{
    return begin_save(folder, runner,
                      runner->session->paused ? host_fingerprint(runner->session) : 0);
}

SaveJob *state_folder_remove(StateFolder *folder, const char *world)
{
    return begin(folder, world, NULL);
}

bool storing_await(SaveJob *storing, JobWaiter *turn, SaveResult *outcome)
{
    if (!job_lock_enter(&storing->done, turn))
        return false;
    *outcome = storing->outcome;
    job_lock_leave(&storing->done);
    release(storing);
    return true;
}

/* Worlds that resume together are spread over the interval, by their names. */
void state_folder_note_resumed(const StateFolder *folder, WorldRunner *runner)
{
    uint64_t delay = folder->interval ? hash_text(0, runner->session->name) % folder->interval : 0;
    runner->saves.due_at = folder->interval ? clock_now() + delay : UINT64_MAX;
}

/* A new world is due at once, so that it is there after a crash. */
void state_folder_tend(StateFolder *folder, WorldRunner *runner)
{
    uint64_t now = clock_now();
    if (now < runner->saves.due_at || runner->saves.under_way)
        return;
    runner->saves.due_at = folder->interval ? now + folder->interval : UINT64_MAX;
    uint64_t fingerprint = runner->session->paused ? host_fingerprint(runner->session) : 0;
    if (!fingerprint || fingerprint != runner->saves.fingerprint)
        release(begin_save(folder, runner, fingerprint));
}

bool state_folder_save_now(const StateFolder *folder, WorldRunner *runner)
{
    SaveWriter *saving = saving_begin(runner->session);
    SaveResult outcome = store(folder, runner->session->name, saving);
    saving_free(saving);
    return !outcome.failed;
}
