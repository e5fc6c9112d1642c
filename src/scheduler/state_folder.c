#include "scheduler/state_folder.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/log.h"
#include "scheduler/log_file.h"
#include "scheduler/save_names.h"
#include "session/session_save.h"

/* The largest file that file_read accepts. */
static const size_t MAX_SAVE = (size_t)2047 << 20;

/* A save is due when its log has grown by this, and by several times the size of the last. */
static const uint64_t MAX_LOG = 64 << 20;

/* Nanoseconds between urgent saves, so that trying again takes little of a core. */
static const uint64_t RETRY_DELAY = 500000000, RETRY_DELAY_PER_BYTE = 100;

/* So many logs can be synced at once, which a file system does in one commit of its journal. */
enum { LOG_THREADS = 4 };

struct StateFolder {
    char *path;
    FolderLock folder_lock;
    uint64_t interval;
    Threads *threads, *writer;
    LogDisk logs;
    uv_mutex_t lock;
    bool drained;
};

struct SaveJob {
    JobWaiter waiter; /* on the writer thread, and then for the world's lock */
    StateFolder *folder;
    char *world;
    LogFile *log_file;
    WorldRunner *runner; /* these two are NULL for a removal */
    SaveWriter *writer;
    SaveResult result;
    bool is_refused; /* because the daemon is stopping */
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
    if (failure)
        return FAIL(err, "%s",
                    failure == ENOTDIR ? "it is a file; name a folder" : strerror(failure));
    /* The folder may be new, or a daemon may have died before it synced a rename. */
    Arena arena = {0};
    bool synced = file_sync_folder(folder->path, err);
    file_sync_folder(path_join(&arena, folder->path, ".."), &(Error){0});
    arena_free(&arena);
    return synced;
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

StateFolder *state_folder_open(const StateSettings *settings, Threads *threads, Error *err)
{
    const char *path = settings->path;
    StateFolder *folder = memory_new(sizeof *folder);
    *folder =
        (StateFolder){memory_copy_text(path), .interval = (uint64_t)(settings->save_interval * 1e9),
                      .threads = threads, .logs.sync = !settings->no_sync};
    uv_mutex_init(&folder->lock);
    folder->writer = lock_folder(folder, err) ? threads_new(1, err) : NULL;
    folder->logs.threads = folder->writer ? threads_new(LOG_THREADS, err) : NULL;
    if (!folder->logs.threads) {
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
    if (folder->logs.threads)
        threads_free(folder->logs.threads);
    folder_unlock(&folder->folder_lock);
    uv_mutex_destroy(&folder->lock);
    free(folder->path);
    free(folder);
}

char *state_folder_log_path(const StateFolder *folder, const char *world, Arena *arena)
{
    return path_join(arena, folder->path, log_file_name(world, arena));
}

char *state_folder_save_path(const StateFolder *folder, const char *world, Arena *arena)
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

static SaveResult store(const StateFolder *folder, const char *world, LogFile *log_file,
                        const SaveWriter *writer)
{
    Arena arena = {0};
    SaveResult result = {0};
    result.failed = !log_file_prepare(log_file, &result.error) ||
                    !write_save(state_folder_save_path(folder, world, &arena), writer, &result);
    if (result.failed)
        log_file_note_unsaved(log_file, &result.error);
    else
        log_file_cut(log_file, save_writer_log_point(writer).position);
    arena_free(&arena);
    return result;
}

/* The save goes first, since a log without one is ignored. */
static SaveResult remove_world(const StateFolder *folder, const char *world, LogFile *log_file)
{
    Arena arena = {0};
    SaveResult result = {0};
    result.failed = !file_remove(state_folder_save_path(folder, world, &arena), &result.error);
    if (result.failed)
        log_for_world(world, LOG_ERROR, result.error.message);
    log_file_remove(log_file, result.failed ? &result.error : NULL);
    log_file_close(log_file);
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

/* A failure is logged once, however often the save is tried again. A refusal is not logged, since
 * the shutdown then saves the world itself. */
static void note_result(WorldRunner *runner, const SaveWriter *writer, const SaveResult *result,
                        bool is_refused)
{
    if (result->failed != runner->saves.is_failing && !is_refused)
        log_for_world(runner->session->name, result->failed ? LOG_ERROR : LOG_INFO,
                      result->failed ? result->error.message : "is being saved again");
    runner->saves.retry_at = clock_now() + RETRY_DELAY + RETRY_DELAY_PER_BYTE * result->size;
    runner->saves.is_needed = runner->saves.is_failing = result->failed;
    if (result->failed)
        return;
    runner->saves.log_position = save_writer_log_point(writer).position;
    runner->saves.size = result->size;
}

/* A SaveWriter shares the world's history, so it must be freed under the world's lock. */
static void run_cleanup(Job *job)
{
    SaveJob *save_job = CONTAINER_OF(job, SaveJob, waiter.job);
    WorldRunner *runner = save_job->runner;
    if (!job_lock_enter(&runner->lock, &save_job->waiter))
        return;
    assert(runner->saves.under_way > 0);
    runner->saves.under_way--;
    note_result(runner, save_job->writer, &save_job->result, save_job->is_refused);
    save_writer_free(save_job->writer);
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
    save_job->result =
        save_job->writer
            ? store(save_job->folder, save_job->world, save_job->log_file, save_job->writer)
            : remove_world(save_job->folder, save_job->world, save_job->log_file);
    complete(save_job);
}

static void run_refusal(Job *job)
{
    SaveJob *save_job = CONTAINER_OF(job, SaveJob, waiter.job);
    save_job->result = (SaveResult){true, {"the daemon is stopping"}, 0};
    save_job->is_refused = true;
    if (!save_job->writer) {
        log_file_remove(save_job->log_file, &save_job->result.error);
        log_file_close(save_job->log_file);
    }
    complete(save_job);
}

/* With no `writer`, removes the world. */
static SaveJob *begin(StateFolder *folder, WorldRunner *runner, SaveWriter *writer)
{
    assert(job_lock_is_held(&runner->lock));
    SaveJob *save_job = memory_new(sizeof *save_job);
    *save_job = (SaveJob){.folder = folder,
                          .world = memory_copy_text(runner->session->name),
                          .log_file = runner->saves.log_file,
                          .runner = writer ? runner_retain(runner) : NULL,
                          .writer = writer};
    atomic_init(&save_job->references, 2);
    job_lock_init(&save_job->done, folder->threads, true);
    uv_mutex_lock(&folder->lock);
    save_job->waiter.job.run = folder->drained ? run_refusal : run_write;
    threads_post(folder->drained ? folder->threads : folder->writer, &save_job->waiter.job);
    uv_mutex_unlock(&folder->lock);
    return save_job;
}

SaveJob *state_folder_save(StateFolder *folder, WorldRunner *runner)
{
    runner->saves.under_way++;
    return begin(folder, runner, save_writer_new(runner->session));
}

SaveJob *state_folder_remove(StateFolder *folder, WorldRunner *runner)
{
    return begin(folder, runner, NULL);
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

/* A world that is not as its save has it is due at once. Others are spread over the interval. */
void state_folder_attach(StateFolder *folder, WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock));
    Session *session = runner->session;
    uint64_t delay = folder->interval ? hash_text(0, session->name) % folder->interval : 0;
    runner->saves.due_at = folder->interval ? clock_now() + delay : UINT64_MAX;
    runner->saves.is_needed = !session->log_origin.id || session->log_needs_state;
    runner->saves.log_position = session->log_origin.position;
    Arena arena = {0};
    runner->saves.log_file = log_file_start(
        &folder->logs, state_folder_log_path(folder, session->name, &arena), session);
    arena_free(&arena);
}

/* A save also stores what a failing log cannot, and frees that log's space. */
void state_folder_poll(StateFolder *folder, WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock));
    log_file_poll(runner->saves.log_file);
    if (runner->saves.under_way)
        return;
    Error unused;
    WorldLog *log = runner->session->log;
    uint64_t now = clock_now(), grown = world_log_end(log) - runner->saves.log_position;
    bool is_urgent = runner->saves.is_needed || !world_log_check(log, &unused) ||
                     grown > MAX_LOG + 4 * runner->saves.size;
    if (!(is_urgent && now >= runner->saves.retry_at) && now < runner->saves.due_at)
        return;
    runner->saves.due_at = folder->interval ? now + folder->interval : UINT64_MAX;
    if (is_urgent || grown)
        release(state_folder_save(folder, runner));
}

bool state_folder_save_now(const StateFolder *folder, WorldRunner *runner)
{
    assert(folder->drained && job_lock_is_held(&runner->lock));
    SaveWriter *writer = save_writer_new(runner->session);
    SaveResult result = store(folder, runner->session->name, runner->saves.log_file, writer);
    save_writer_free(writer);
    if (result.failed)
        log_for_world(runner->session->name, LOG_ERROR, result.error.message);
    return !result.failed;
}

void state_folder_detach(WorldRunner *runner)
{
    log_file_sync(runner->saves.log_file);
    log_file_close(runner->saves.log_file);
}
