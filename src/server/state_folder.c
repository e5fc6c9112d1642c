#include "server/state_folder.h"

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
#include "server/log.h"
#include "server/save_names.h"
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

struct Storing {
    Turn turn; /* on the writer, and then back in the world's queue */
    StateFolder *folder;
    char *world;
    Stage *stage; /* NULL for a removal */
    SaveWriter *saving;
    Stored outcome;
    Gate done;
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

static bool write_save(const char *path, const SaveWriter *saving, Stored *outcome)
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
static Stored store(const StateFolder *folder, const char *world, const SaveWriter *saving)
{
    Arena arena = {0};
    Stored outcome = {0};
    const char *path = state_folder_path(folder, world, &arena);
    outcome.failed =
        saving ? !write_save(path, saving, &outcome) : !remove_save(folder, path, &outcome.error);
    if (outcome.failed)
        log_for_world(world, LOG_ERROR, outcome.error.message);
    arena_free(&arena);
    return outcome;
}

static void release(Storing *storing)
{
    if (atomic_fetch_sub(&storing->references, 1) > 1)
        return;
    gate_free(&storing->done);
    free(storing->world);
    free(storing);
}

/* A saving shares the world's history, so only its holder may free one. */
static void run_tidying(Job *job)
{
    Storing *storing = CONTAINER_OF(job, Storing, turn.job);
    Stage *stage = storing->stage;
    if (!gate_enter(&stage->gate, &storing->turn))
        return;
    saving_free(storing->saving);
    stage->saves.under_way--;
    if (storing->outcome.failed)
        stage->saves.fingerprint = 0;
    gate_leave(&stage->gate);
    stage_release(stage);
    release(storing);
}

static void conclude(Storing *storing)
{
    gate_leave(&storing->done);
    storing->turn.job.run = run_tidying;
    if (storing->stage)
        threads_post(storing->folder->threads, &storing->turn.job);
    else
        release(storing);
}

static void run_storing(Job *job)
{
    Storing *storing = CONTAINER_OF(job, Storing, turn.job);
    storing->outcome = store(storing->folder, storing->world, storing->saving);
    conclude(storing);
}

static void run_refusal(Job *job)
{
    Storing *storing = CONTAINER_OF(job, Storing, turn.job);
    storing->outcome = (Stored){true, {"the daemon is stopping"}, 0};
    conclude(storing);
}

static Storing *begin(StateFolder *folder, const char *world, Stage *stage)
{
    Storing *storing = memory_new(sizeof *storing);
    *storing = (Storing){.folder = folder,
                         .world = memory_copy_text(world),
                         .stage = stage ? stage_retain(stage) : NULL,
                         .saving = stage ? saving_begin(stage->session) : NULL};
    atomic_init(&storing->references, 2);
    gate_init(&storing->done, folder->threads, true);
    uv_mutex_lock(&folder->lock);
    storing->turn.job.run = folder->drained ? run_refusal : run_storing;
    threads_post(folder->drained ? folder->threads : folder->writer, &storing->turn.job);
    uv_mutex_unlock(&folder->lock);
    return storing;
}

static Storing *begin_save(StateFolder *folder, Stage *stage, uint64_t fingerprint)
{
    stage->saves.under_way++;
    stage->saves.fingerprint = fingerprint;
    return begin(folder, stage->session->name, stage);
}

Storing *state_folder_save(StateFolder *folder, Stage *stage)
{
    return begin_save(folder, stage, stage->session->paused ? host_fingerprint(stage->session) : 0);
}

Storing *state_folder_remove(StateFolder *folder, const char *world)
{
    return begin(folder, world, NULL);
}

bool storing_await(Storing *storing, Turn *turn, Stored *outcome)
{
    if (!gate_enter(&storing->done, turn))
        return false;
    *outcome = storing->outcome;
    gate_leave(&storing->done);
    release(storing);
    return true;
}

/* Worlds that resume together are spread over the interval, by their names. */
void state_folder_note_resumed(const StateFolder *folder, Stage *stage)
{
    uint64_t delay = folder->interval ? hash_text(0, stage->session->name) % folder->interval : 0;
    stage->saves.due_at = folder->interval ? clock_now() + delay : UINT64_MAX;
}

/* A new world is due at once, so that it is there after a crash. */
void state_folder_tend(StateFolder *folder, Stage *stage)
{
    uint64_t now = clock_now();
    if (now < stage->saves.due_at || stage->saves.under_way)
        return;
    stage->saves.due_at = folder->interval ? now + folder->interval : UINT64_MAX;
    uint64_t fingerprint = stage->session->paused ? host_fingerprint(stage->session) : 0;
    if (!fingerprint || fingerprint != stage->saves.fingerprint)
        release(begin_save(folder, stage, fingerprint));
}

bool state_folder_save_now(const StateFolder *folder, Stage *stage)
{
    SaveWriter *saving = saving_begin(stage->session);
    Stored outcome = store(folder, stage->session->name, saving);
    saving_free(saving);
    return !outcome.failed;
}
