#include "scheduler/state_folder.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/log.h"
#include "scheduler/save_names.h"
#include "session/session_save.h"

/* The largest file that file_read accepts. */
static const size_t MAX_SAVE = (size_t)2047 << 20;

struct StateFolder {
    char *path;
    FolderLock folder_lock;
    uint64_t interval;
    Threads *threads, *writer;
    uv_mutex_t lock;
    bool drained;
};

struct SaveJob {
    JobWaiter waiter; /* on the writer thread, and then for the world's lock */
    StateFolder *folder;
    char *world;
    WorldRunner *runner; /* NULL for a removal */
    SaveWriter *writer;
    SaveResult result;
    JobLock done;
    atomic_int references;
};

static bool lock_folder(StateFolder *folder, Error *err)
{
    if (!folder_make_private(folder->path, err))
        return false;
    int failure = folder_lock(&folder->folder_lock, folder->path, false);
    if (failure == EWOULDBLOCK)
        return FAIL(err, "another daemon is using it; give each a folder of its own");
    return !failure ||
           FAIL(err, "%s", failure == ENOTDIR ? "it is a file; name a folder" : strerror(failure));
}

/* Removes what a crash during file_write has left behind. */
static void remove_temporary_files(const StateFolder *folder)
{
    Arena arena = {0};
    PathList files = {0};
    folder_list(folder->path, &files);
    for (int i = 0; i < files.count; i++) {
        if (file_is_temporary(files.items[i]))
            file_remove(path_join(&arena, folder->path, files.items[i]), &(Error){0});
    }
    path_list_free(&files);
    arena_free(&arena);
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
    remove_temporary_files(folder);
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
    folder_unlock(&folder->folder_lock);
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
    PathList files = {0}, worlds = {0};
    Arena arena = {0};
    folder_list(folder->path, &files);
    for (int i = 0; i < files.count; i++) {
        const char *world = save_world_name(files.items[i], &arena);
        if (world)
            LIST_PUSH(worlds, memory_copy_text(world));
    }
    if (worlds.count)
        qsort(worlds.items, (size_t)worlds.count, sizeof(char *), compare_names);
    path_list_free(&files);
    arena_free(&arena);
    return worlds;
}

static bool write_save(const char *path, const SaveWriter *writer, SaveResult *result)
{
    Buffer save = {0};
    save_writer_write(writer, &save);
    result->size = save.size;
    bool written = save.size <= MAX_SAVE
                       ? file_write(path, buffer_bytes(&save), &result->error)
                       : FAIL(&result->error, "cannot write %.500s: it would pass 2 GiB", path);
    buffer_free(&save);
    return written;
}

/* With no `writer`, removes the world's save. */
static SaveResult store(const StateFolder *folder, const char *world, const SaveWriter *writer)
{
    Arena arena = {0};
    SaveResult result = {0};
    const char *path = state_folder_path(folder, world, &arena);
    result.failed = writer ? !write_save(path, writer, &result) : !file_remove(path, &result.error);
    if (result.failed)
        log_for_world(world, LOG_ERROR, result.error.message);
    arena_free(&arena);
    return result;
}

static void release(SaveJob *save_job)
{
    if (atomic_fetch_sub(&save_job->references, 1) > 1)
        return;
    job_lock_free(&save_job->done);
    free(save_job->world);
    free(save_job);
}

/* A SaveWriter shares the world's history, so it must be freed under the world's lock. */
static void run_cleanup(Job *job)
{
    SaveJob *save_job = CONTAINER_OF(job, SaveJob, waiter.job);
    WorldRunner *runner = save_job->runner;
    if (!job_lock_enter(&runner->lock, &save_job->waiter))
        return;
    save_writer_free(save_job->writer);
    assert(runner->saves.under_way > 0);
    runner->saves.under_way--;
    if (save_job->result.failed)
        runner->saves.fingerprint = 0;
    job_lock_leave(&runner->lock);
    runner_release(runner);
    release(save_job);
}

static void complete(SaveJob *save_job)
{
    job_lock_leave(&save_job->done);
    save_job->waiter.job.run = run_cleanup;
    if (save_job->runner)
        threads_post(save_job->folder->threads, &save_job->waiter.job);
    else
        release(save_job);
}

static void run_write(Job *job)
{
    SaveJob *save_job = CONTAINER_OF(job, SaveJob, waiter.job);
    save_job->result = store(save_job->folder, save_job->world, save_job->writer);
    complete(save_job);
}

static void run_refusal(Job *job)
{
    SaveJob *save_job = CONTAINER_OF(job, SaveJob, waiter.job);
    save_job->result = (SaveResult){true, {"the daemon is stopping"}, 0};
    complete(save_job);
}

static SaveJob *begin(StateFolder *folder, const char *world, WorldRunner *runner)
{
    SaveJob *save_job = memory_new(sizeof *save_job);
    *save_job = (SaveJob){.folder = folder,
                          .world = memory_copy_text(world),
                          .runner = runner ? runner_retain(runner) : NULL,
                          .writer = runner ? save_writer_new(runner->session) : NULL};
    atomic_init(&save_job->references, 2);
    job_lock_init(&save_job->done, folder->threads, true);
    uv_mutex_lock(&folder->lock);
    save_job->waiter.job.run = folder->drained ? run_refusal : run_write;
    threads_post(folder->drained ? folder->threads : folder->writer, &save_job->waiter.job);
    uv_mutex_unlock(&folder->lock);
    return save_job;
}

static SaveJob *begin_save(StateFolder *folder, WorldRunner *runner, uint64_t fingerprint)
{
    assert(job_lock_is_held(&runner->lock));
    runner->saves.under_way++;
    runner->saves.fingerprint = fingerprint;
    return begin(folder, runner->session->name, runner);
}

SaveJob *state_folder_save(StateFolder *folder, WorldRunner *runner)
{
    return begin_save(folder, runner,
                      runner->session->paused ? session_fingerprint(runner->session) : 0);
}

SaveJob *state_folder_remove(StateFolder *folder, const char *world)
{
    return begin(folder, world, NULL);
}

bool save_job_await(SaveJob *save_job, JobWaiter *waiter, SaveResult *result)
{
    if (!job_lock_enter(&save_job->done, waiter))
        return false;
    *result = save_job->result;
    job_lock_leave(&save_job->done);
    release(save_job);
    return true;
}

/* Worlds that resume together are spread over the interval, by their names. */
void state_folder_note_resumed(const StateFolder *folder, WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock));
    uint64_t delay = folder->interval ? hash_text(0, runner->session->name) % folder->interval : 0;
    runner->saves.due_at = folder->interval ? clock_now() + delay : UINT64_MAX;
}

/* A new world is due at once, so that it is there after a crash. */
void state_folder_poll(StateFolder *folder, WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock));
    uint64_t now = clock_now();
    if (now < runner->saves.due_at || runner->saves.under_way)
        return;
    runner->saves.due_at = folder->interval ? now + folder->interval : UINT64_MAX;
    uint64_t fingerprint = runner->session->paused ? session_fingerprint(runner->session) : 0;
    if (!fingerprint || fingerprint != runner->saves.fingerprint)
        release(begin_save(folder, runner, fingerprint));
}

bool state_folder_save_now(const StateFolder *folder, WorldRunner *runner)
{
    assert(folder->drained);
    SaveWriter *writer = save_writer_new(runner->session);
    SaveResult result = store(folder, runner->session->name, writer);
    save_writer_free(writer);
    return !result.failed;
}
