#include "scheduler/registry.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "base/hash_index.h"
#include "base/json_write.h"
#include "base/path.h"
#include "os/disk.h"
#include "os/file.h"
#include "os/log.h"
#include "rpc/view_methods.h"
#include "scheduler/save_names.h"
#include "scheduler/world_files.h"
#include "session/replay.h"
#include "stream/stream.h"
#include "world/actor.h"

/* A world, with copies of what other threads read without its lock. */
typedef struct {
    WorldRunner *runner;
    WorldFiles files;
    enum { RELOAD_IDLE, RELOAD_RUNNING, RELOAD_AGAIN } reload;
} RegistryEntry;

struct Registry {
    RegistrySettings settings;
    JobLock multi_world_lock;
    TickHistograms histograms;
    atomic_bool stopping;
    uv_mutex_t lock;             /* guards the rest */
    LIST(RegistryEntry) entries; /* in order of creation */
    HashIndex names;             /* of the entries */
    PathList reserved_names;
};

static RegistryEntry *entry_named(const Registry *registry, const char *name)
{
    for (int i = hash_index_find(&registry->names, hash_text(0, name)); i >= 0;
         i = hash_index_next(&registry->names, i)) {
        if (strcmp(registry->entries.items[i].runner->session->name, name) == 0)
            return &registry->entries.items[i];
    }
    return NULL;
}

static AllowedRoots allowed_roots_of(const Registry *registry, const char *script,
                                     const char *folder)
{
    const ScriptOptions *options = &registry->settings.sessions.script;
    return (AllowedRoots){script, folder, options->asset_folders, options->asset_folder_count,
                          &options->limits};
}

static void files_changed(const Registry *registry)
{
    if (registry->settings.files_changed)
        registry->settings.files_changed(registry->settings.context);
}

static void copy_files(void *context, WorldRunner *runner)
{
    Registry *registry = context;
    WorldFiles files = world_files_of(runner->session);
    uv_mutex_lock(&registry->lock);
    RegistryEntry *entry = entry_named(registry, runner->session->name);
    world_files_free(&entry->files);
    entry->files = files;
    uv_mutex_unlock(&registry->lock);
    files_changed(registry);
}

static void save_if_due(void *context, WorldRunner *runner)
{
    const Registry *registry = context;
    if (registry->settings.state && !registry->stopping)
        state_folder_poll(registry->settings.state, runner);
}

/* Looks for the script as given, beside the first script, and in the asset folders. It and its
 * folder must be inside the allowed roots. */
static const char *find_script(const Registry *registry, const char *script, Arena *arena,
                               Error *err)
{
    const RegistrySettings *settings = &registry->settings;
    if (strcmp(script, settings->script) == 0)
        return script;
    AllowedRoots roots = allowed_roots_of(registry, NULL, settings->script_folder);
    const char *beside = path_join(arena, roots.folder, script);
    for (int i = -2; i < roots.asset_folder_count; i++) {
        const char *path = i == -2   ? script
                           : i == -1 ? beside
                                     : path_join(arena, roots.asset_folders[i], script);
        if (allowed_roots_admits(&roots, path, err) &&
            allowed_roots_admits(&roots, path_folder(arena, path), err) && file_exists(path))
            return path;
    }
    if (allowed_roots_admits(&roots, beside, err) &&
        allowed_roots_admits(&roots, path_folder(arena, beside), err))
        return beside;
    error_prepend(err, "%.300s: ", script);
    return NULL;
}

static bool check_savable(const Registry *registry, const char *name, Error *err)
{
    for (int i = 0; i < registry->reserved_names.count; i++) {
        if (strcmp(registry->reserved_names.items[i], name) == 0)
            return FAIL(err, "world '%s' has a save that could not be resumed; see the log", name);
    }
    return !registry->settings.state || save_check_name(name, err);
}

void registry_reserve_name(Registry *registry, const char *name)
{
    uv_mutex_lock(&registry->lock);
    path_list_add(&registry->reserved_names, name);
    uv_mutex_unlock(&registry->lock);
}

/* Adds the world. With a NULL `runner`, only checks that it could. */
static bool claim_name(Registry *registry, const char *name, WorldRunner *runner, Error *err)
{
    uv_mutex_lock(&registry->lock);
    bool is_free =
        (!registry->stopping || FAIL(err, "the daemon is stopping")) &&
        (!entry_named(registry, name) || FAIL(err, "there is already a world '%s'", name)) &&
        check_savable(registry, name, err) &&
        limit_allows(&registry->settings.sessions.script.limits, LIMIT_WORLDS,
                     registry->entries.count + 1, err);
    if (is_free && runner) {
        LIST_PUSH(registry->entries, (RegistryEntry){.runner = runner_retain(runner)});
        hash_index_add(&registry->names, hash_text(0, name));
    }
    uv_mutex_unlock(&registry->lock);
    return is_free;
}

static Session *open_session(Registry *registry, const char *name, const char *path,
                             StoredWorld stored, Error *err)
{
    Replay *replay = registry->settings.replay;
    if (stored.save.size)
        return session_recover(name, path, &registry->settings.sessions, stored, err);
    if (!replay)
        return session_open(name, path, &registry->settings.sessions, err);
    registry->settings.replay = NULL;
    Session *session = replay_take_session(replay, &registry->settings.sessions, err);
    if (!session)
        error_prepend(err, "%.300s: ", path);
    return session;
}

static WorldRunner *add_world(Registry *registry, const char *name, const char *script,
                              StoredWorld stored, const bool *paused, int *code, Error *err)
{
    if (!name_check("a world's name", name, err) || !claim_name(registry, name, NULL, err))
        return NULL;
    Arena arena = {0};
    const char *path = find_script(registry, script, &arena, err);
    Session *session = path ? open_session(registry, name, path, stored, err) : NULL;
    if (path && !session)
        *code = RPC_SCRIPT_FAILED;
    arena_free(&arena);
    if (!session)
        return NULL;
    /* A script that filled the memory while it started has been stopped half way. */
    if (!stored.save.size && !memory_make_room(NULL, 1 << 20, FOR_PLAY, err)) {
        *code = RPC_WRONG_STATE;
        session_close(session);
        return NULL;
    }
    /* A world that moves here from another daemon of a fleet goes on as it was. */
    bool pauses = registry->settings.paused && (!stored.save.size || registry->settings.state);
    session_set_paused(session, paused ? *paused : session->paused || pauses);
    WorldRunner *runner = runner_new(&(WorldRunner){session, registry->settings.threads,
                                                    &registry->stopping, &registry->histograms,
                                                    copy_files, save_if_due, .context = registry});
    if (registry->settings.state)
        state_folder_attach(registry->settings.state, runner);
    if (!claim_name(registry, name, runner, err)) {
        if (registry->settings.state)
            state_folder_detach(runner);
        runner_release(runner);
        return NULL;
    }
    views_resume(session, registry->settings.access);
    log_for_world(session->name, LOG_DEBUG, "created");
    runner_start(runner);
    return runner;
}

WorldRunner *registry_create(Registry *registry, const char *name, const char *script,
                             const bool *paused, int *code, Error *err)
{
    return add_world(registry, name, script, (StoredWorld){0}, paused, code, err);
}

WorldRunner *registry_resume(Registry *registry, const char *name, const char *script,
                             StoredWorld stored, Error *err)
{
    return add_world(registry, name, script, stored, NULL, &(int){0}, err);
}

void registry_destroy(Registry *registry, WorldRunner *runner)
{
    assert(job_lock_is_held(&runner->lock) && !runner->destroyed);
    /* Before the name is free, or the notification could be taken for that of a new world of this
     * name. */
    runner->destroyed = true;
    stream_attach(runner->session);
    uv_mutex_lock(&registry->lock);
    RegistryEntry *entry = entry_named(registry, runner->session->name),
                  *end = registry->entries.items + --registry->entries.count;
    hash_index_remove(&registry->names, (int)(entry - registry->entries.items));
    world_files_free(&entry->files);
    memmove(entry, entry + 1, sizeof *entry * (size_t)(end - entry));
    uv_mutex_unlock(&registry->lock);
    log_for_world(runner->session->name, LOG_DEBUG, "destroyed");
    runner_release(runner);
    files_changed(registry);
}

void registry_list(Registry *registry, Buffer *out)
{
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++)
        json_text(out, NULL, registry->entries.items[i].runner->session->name);
    uv_mutex_unlock(&registry->lock);
}

Registry *registry_new(const RegistrySettings *settings)
{
    Registry *registry = memory_new(sizeof *registry);
    registry->settings = *settings;
    job_lock_init(&registry->multi_world_lock, settings->threads, false);
    uv_mutex_init(&registry->lock);
    return registry;
}

void registry_stop(Registry *registry)
{
    atomic_store(&registry->stopping, true);
}

bool registry_is_stopping(Registry *registry)
{
    return atomic_load(&registry->stopping);
}

typedef LIST(WorldRunner *) RunnerList;

static void retain_into(void *list, WorldRunner *runner)
{
    LIST_PUSH(*(RunnerList *)list, runner_retain(runner));
}

/* Returns false if the world is busy. One that has been destroyed meanwhile is detached already. */
static bool save_if_idle(StateFolder *state, WorldRunner *runner, bool *saved)
{
    if (!job_lock_try_enter(&runner->lock))
        return false;
    if (!runner->destroyed) {
        *saved &= state_folder_save_now(state, runner);
        state_folder_detach(runner);
    }
    job_lock_leave(&runner->lock);
    runner_release(runner);
    return true;
}

bool registry_save_all(Registry *registry, uint64_t deadline)
{
    assert(registry_is_stopping(registry));
    RunnerList left = {0};
    bool saved = true;
    if (registry->settings.state)
        registry_visit(registry, retain_into, &left);
    for (bool is_last = false; left.count && !is_last; uv_sleep(left.count > 0)) {
        is_last = clock_now() > deadline;
        for (int i = left.count - 1; i >= 0; i--) {
            if (save_if_idle(registry->settings.state, left.items[i], &saved))
                left.items[i] = left.items[--left.count];
        }
    }
    for (int i = 0; i < left.count; i++) {
        log_for_world(left.items[i]->session->name, LOG_ERROR,
                      "is still busy, and so not saved; its log has all that was answered");
        state_folder_detach(left.items[i]);
        runner_release(left.items[i]);
    }
    free(left.items);
    return saved && !left.count;
}

void registry_free(Registry *registry)
{
    assert(registry_is_stopping(registry));
    for (int i = 0; i < registry->entries.count; i++) {
        world_files_free(&registry->entries.items[i].files);
        runner_release(registry->entries.items[i].runner);
    }
    free(registry->entries.items);
    hash_index_free(&registry->names);
    path_list_free(&registry->reserved_names);
    job_lock_free(&registry->multi_world_lock);
    uv_mutex_destroy(&registry->lock);
    free(registry);
}

JobLock *registry_multi_world_lock(Registry *registry)
{
    return &registry->multi_world_lock;
}

WorldRunner *registry_find(Registry *registry, const char *name, Error *err)
{
    uv_mutex_lock(&registry->lock);
    const RegistryEntry *entry = entry_named(registry, name);
    WorldRunner *runner = entry ? runner_retain(entry->runner) : NULL;
    if (!runner) {
        const char *names[256];
        int count = MIN(registry->entries.count, COUNT_OF(names));
        for (int i = 0; i < count; i++)
            names[i] = registry->entries.items[i].runner->session->name;
        names_report(names, count, "world", name, err);
    }
    uv_mutex_unlock(&registry->lock);
    return runner;
}

char *registry_find_model_file(Registry *registry, const char *world, const char *route,
                               Buffer *contents)
{
    const ModelFile *found = NULL;
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++) {
        const RegistryEntry *entry = &registry->entries.items[i];
        if (!world || strcmp(world, entry->runner->session->name) == 0)
            found = world_files_find(&entry->files, route, found);
    }
    char *path = found ? memory_copy_text(found->path) : NULL;
    if (found && found->contents.size)
        buffer_add(contents, found->contents.data, found->contents.size);
    uv_mutex_unlock(&registry->lock);
    /* A model names images that the daemon never read, and a link can change. */
    AllowedRoots roots =
        allowed_roots_of(registry, registry->settings.script, registry->settings.script_folder);
    Error err;
    if (!path || contents->size || allowed_roots_admits(&roots, path, &err))
        return path;
    free(path);
    return NULL;
}

void registry_visit_files(Registry *registry,
                          void (*visit)(void *context, const char *world, const char *path),
                          void *context)
{
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++) {
        const RegistryEntry *entry = &registry->entries.items[i];
        for (int j = 0; j < entry->files.sources.count; j++)
            visit(context, entry->runner->session->name, entry->files.sources.items[j]);
    }
    uv_mutex_unlock(&registry->lock);
}

void registry_visit(Registry *registry, void (*visit)(void *context, WorldRunner *runner),
                    void *context)
{
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++)
        visit(context, registry->entries.items[i].runner);
    uv_mutex_unlock(&registry->lock);
}

StateFolder *registry_state_folder(const Registry *registry)
{
    return registry->settings.state;
}

bool registry_recording_has_failed(const Registry *registry)
{
    const RecordFile *record_file = registry->settings.sessions.record_file;
    return record_file && record_file_has_failed(record_file);
}

TickHistograms *registry_histograms(Registry *registry)
{
    return &registry->histograms;
}

typedef struct {
    JobWaiter waiter;
    Registry *registry;
    WorldRunner *runner;
    CompiledScript revision;
    bool compiled;
} Reload;

/* One reload of a world runs at a time, so that an older edit cannot overtake a newer. */
static bool was_edited_meanwhile(Reload *reload)
{
    uv_mutex_lock(&reload->registry->lock);
    RegistryEntry *entry = entry_named(reload->registry, reload->runner->session->name);
    bool ours = entry && entry->runner == reload->runner,
         again = ours && entry->reload == RELOAD_AGAIN;
    if (ours)
        entry->reload = again ? RELOAD_RUNNING : RELOAD_IDLE;
    uv_mutex_unlock(&reload->registry->lock);
    return again;
}

static void run_reload(Job *job)
{
    Reload *reload = CONTAINER_OF(job, Reload, waiter.job);
    WorldRunner *runner = reload->runner;
    do {
        if (!reload->compiled)
            reload->revision = compiled_script_load(runner->session->name, runner->session->path,
                                                    runner->session->settings);
        reload->compiled = true;
        if (!job_lock_enter(&runner->lock, &reload->waiter))
            return;
        Error logged;
        if (!runner->destroyed)
            session_reload(runner->session, &reload->revision, &logged);
        runner_refresh(runner);
        job_lock_leave(&runner->lock);
        compiled_script_free(&reload->revision);
        reload->compiled = false;
    } while (was_edited_meanwhile(reload));
    runner_release(runner);
    free(reload);
}

static void request_reload(Registry *registry, RegistryEntry *entry)
{
    if (entry->reload == RELOAD_IDLE) {
        Reload *reload = memory_new(sizeof *reload);
        *reload = (Reload){.waiter.job.run = run_reload,
                           .registry = registry,
                           .runner = runner_retain(entry->runner)};
        threads_post(registry->settings.threads, &reload->waiter.job);
    }
    entry->reload = entry->reload == RELOAD_IDLE ? RELOAD_RUNNING : RELOAD_AGAIN;
}

void registry_reload(Registry *registry, const char *name)
{
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++) {
        RegistryEntry *entry = &registry->entries.items[i];
        if (!name || strcmp(entry->runner->session->name, name) == 0)
            request_reload(registry, entry);
    }
    uv_mutex_unlock(&registry->lock);
}
