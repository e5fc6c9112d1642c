#include "server/registry.h"

#include <string.h>

#include "base/json_write.h"
#include "io/allowed_roots.h"
#include "io/file.h"
#include "server/log.h"
#include "server/save_names.h"
#include "server/world_files.h"
#include "session/replay.h"
#include "session/session_save.h"
#include "world/actor.h"

/* A world, with copies of what other threads want to know without holding it. */
typedef struct {
    Stage *stage;
    WorldFiles files;
    enum { RELOAD_IDLE, RELOAD_RUNNING, RELOAD_AGAIN } reload;
} Entry;

struct Registry {
    RegistrySettings settings;
    Gate gate;
    Timekeeping timekeeping;
    atomic_bool stopping;
    uv_mutex_t lock;
    LIST(Entry) entries; /* in order of creation */
    PathList barred;
};

static Entry *entry_named(const Registry *registry, const char *name)
{
    for (int i = 0; i < registry->entries.count; i++) {
        if (strcmp(registry->entries.items[i].stage->session->name, name) == 0)
            return &registry->entries.items[i];
    }
    return NULL;
}

static AllowedRoots fence_of(const Registry *registry, const char *script, const char *folder)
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

static void copy_files(void *context, Stage *stage)
{
    Registry *registry = context;
    WorldFiles files = world_files_of(stage->session);
    uv_mutex_lock(&registry->lock);
    Entry *entry = entry_named(registry, stage->session->name);
    world_files_free(&entry->files);
    entry->files = files;
    uv_mutex_unlock(&registry->lock);
    files_changed(registry);
}

/* As given, beside the first script or in an asset folder. It and the folder that it would read
 * from must be inside those that the operator named. */
static const char *find_script(const Registry *registry, const char *script, Arena *arena,
                               Error *err)
{
    const RegistrySettings *settings = &registry->settings;
    if (strcmp(script, settings->script) == 0)
        return script;
    AllowedRoots fence = fence_of(registry, NULL, settings->script_folder);
    const char *beside = path_join(arena, fence.folder, script);
    for (int i = -2; i < fence.asset_folder_count; i++) {
        const char *path = i == -2   ? script
                           : i == -1 ? beside
                                     : path_join(arena, fence.asset_folders[i], script);
        if (allowed_roots_admits(&fence, path, err) &&
            allowed_roots_admits(&fence, path_folder(arena, path), err) && file_exists(path))
            return path;
    }
    if (allowed_roots_admits(&fence, beside, err) &&
        allowed_roots_admits(&fence, path_folder(arena, beside), err))
        return beside;
    error_prepend(err, "%.300s: ", script);
    return NULL;
}

static bool check_savable(const Registry *registry, const char *name, Error *err)
{
    for (int i = 0; i < registry->barred.count; i++) {
        if (strcmp(registry->barred.items[i], name) == 0)
            return FAIL(err, "world '%s' has a save that could not be resumed; see the log", name);
    }
    return !registry->settings.state || save_check_name(name, err);
}

void registry_bar_name(Registry *registry, const char *name)
{
    uv_mutex_lock(&registry->lock);
    path_list_add(&registry->barred, name);
    uv_mutex_unlock(&registry->lock);
}

/* Adds the stage, or with NULL only checks that it could. */
static bool claim_name(Registry *registry, const char *name, Stage *stage, Error *err)
{
    uv_mutex_lock(&registry->lock);
    bool is_free =
        (!entry_named(registry, name) || FAIL(err, "there is already a world '%s'", name)) &&
        check_savable(registry, name, err) &&
        limit_allows(&registry->settings.sessions.script.limits, LIMIT_WORLDS,
                     registry->entries.count + 1, err);
    if (is_free && stage)
        LIST_PUSH(registry->entries, (Entry){.stage = stage_retain(stage)});
    uv_mutex_unlock(&registry->lock);
    return is_free;
}

static Session *open_host(Registry *registry, const char *name, const char *path, Bytes save,
                          Error *err)
{
    Replay *replay = registry->settings.replay;
    if (save.size)
        return host_resume(name, path, &registry->settings.sessions, save, err);
    if (!replay)
        return session_open(name, path, &registry->settings.sessions, err);
    registry->settings.replay = NULL;
    Session *session = replay_take_host(replay, &registry->settings.sessions, err);
    if (!session)
        error_prepend(err, "%.300s: ", path);
    return session;
}

static Stage *add_world(Registry *registry, const char *name, const char *script, Bytes save,
                        const bool *paused, int *code, Error *err)
{
    if (!name_check("a world's name", name, err) || !claim_name(registry, name, NULL, err))
        return NULL;
    Arena arena = {0};
    const char *path = find_script(registry, script, &arena, err);
    Session *session = path ? open_host(registry, name, path, save, err) : NULL;
    if (path && !session)
        *code = RPC_SCRIPT_FAILED;
    arena_free(&arena);
    if (!session)
        return NULL;
    session->paused = paused ? *paused : session->paused || registry->settings.paused;
    Stage *stage = stage_new(&(Stage){session, registry->settings.threads, &registry->stopping,
                                      &registry->timekeeping, copy_files, .context = registry,
                                      .state = registry->settings.state});
    if (!claim_name(registry, name, stage, err)) {
        stage_release(stage);
        return NULL;
    }
    log_for_world(session->name, LOG_DEBUG, "created");
    stage_start(stage);
    return stage;
}

Stage *registry_create(Registry *registry, const char *name, const char *script, const bool *paused,
                       int *code, Error *err)
{
    return add_world(registry, name, script, (Bytes){0}, paused, code, err);
}

Stage *registry_resume(Registry *registry, const char *name, const char *script, Bytes save,
                       Error *err)
{
    return add_world(registry, name, script, save, NULL, &(int){0}, err);
}

void registry_destroy(Registry *registry, Stage *stage)
{
    /* Before the name is free, or the news could be taken for that of its next bearer. */
    session_end_subscriptions(stage->session);
    uv_mutex_lock(&registry->lock);
    Entry *entry = entry_named(registry, stage->session->name),
          *end = registry->entries.items + --registry->entries.count;
    world_files_free(&entry->files);
    memmove(entry, entry + 1, sizeof *entry * (size_t)(end - entry));
    uv_mutex_unlock(&registry->lock);
    log_for_world(stage->session->name, LOG_DEBUG, "destroyed");
    stage->destroyed = true;
    stage_release(stage);
    files_changed(registry);
}

void registry_list(Registry *registry, Buffer *out)
{
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++)
        json_text(out, NULL, registry->entries.items[i].stage->session->name);
    uv_mutex_unlock(&registry->lock);
}

Registry *registry_new(const RegistrySettings *settings)
{
    Registry *registry = memory_new(sizeof *registry);
    registry->settings = *settings;
    gate_init(&registry->gate, settings->threads, false);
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

bool registry_save_all(Registry *registry)
{
    bool saved = true;
    for (int i = 0; registry->settings.state && i < registry->entries.count; i++)
        saved &= state_folder_save_now(registry->settings.state, registry->entries.items[i].stage);
    return saved;
}

void registry_free(Registry *registry)
{
    for (int i = 0; i < registry->entries.count; i++) {
        world_files_free(&registry->entries.items[i].files);
        stage_release(registry->entries.items[i].stage);
    }
    free(registry->entries.items);
    path_list_free(&registry->barred);
    gate_free(&registry->gate);
    uv_mutex_destroy(&registry->lock);
    free(registry);
}

Gate *registry_gate(Registry *registry)
{
    return &registry->gate;
}

Stage *registry_find(Registry *registry, const char *name, Error *err)
{
    uv_mutex_lock(&registry->lock);
    const Entry *entry = entry_named(registry, name);
    Stage *stage = entry ? stage_retain(entry->stage) : NULL;
    if (!stage) {
        const char *names[256];
        int count = MIN(registry->entries.count, COUNT_OF(names));
        for (int i = 0; i < count; i++)
            names[i] = registry->entries.items[i].stage->session->name;
        names_report(names, count, "world", name, err);
    }
    uv_mutex_unlock(&registry->lock);
    return stage;
}

char *registry_find_model_file(Registry *registry, const char *route, Buffer *contents)
{
    const ModelFile *found = NULL;
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++)
        found = world_files_find(&registry->entries.items[i].files, route, found);
    char *path = found ? memory_copy_text(found->path) : NULL;
    if (found && found->contents.size)
        buffer_add(contents, found->contents.data, found->contents.size);
    uv_mutex_unlock(&registry->lock);
    /* A model names images that the daemon never read, and a link can change. */
    AllowedRoots fence =
        fence_of(registry, registry->settings.script, registry->settings.script_folder);
    Error err;
    if (!path || contents->size || allowed_roots_admits(&fence, path, &err))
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
        const Entry *entry = &registry->entries.items[i];
        for (int j = 0; j < entry->files.sources.count; j++)
            visit(context, entry->stage->session->name, entry->files.sources.items[j]);
    }
    uv_mutex_unlock(&registry->lock);
}

void registry_visit(Registry *registry, void (*visit)(void *context, Stage *stage), void *context)
{
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++)
        visit(context, registry->entries.items[i].stage);
    uv_mutex_unlock(&registry->lock);
}

Timekeeping *registry_timekeeping(Registry *registry)
{
    return &registry->timekeeping;
}

typedef struct {
    Turn turn;
    Registry *registry;
    Stage *stage;
    CompiledScript revision;
    bool compiled;
} Reload;

/* One reload of a world runs at a time, so that an older edit cannot overtake a newer. */
static bool was_edited_meanwhile(Reload *reload)
{
    uv_mutex_lock(&reload->registry->lock);
    Entry *entry = entry_named(reload->registry, reload->stage->session->name);
    bool ours = entry && entry->stage == reload->stage,
         again = ours && entry->reload == RELOAD_AGAIN;
    if (ours)
        entry->reload = again ? RELOAD_RUNNING : RELOAD_IDLE;
    uv_mutex_unlock(&reload->registry->lock);
    return again;
}

static void run_reload(Job *job)
{
    Reload *reload = CONTAINER_OF(job, Reload, turn.job);
    Stage *stage = reload->stage;
    do {
        if (!reload->compiled)
            reload->revision = revision_compile(stage->session->name, stage->session->path,
                                                stage->session->settings);
        reload->compiled = true;
        if (!gate_enter(&stage->gate, &reload->turn))
            return;
        Error logged;
        if (!stage->destroyed)
            session_reload(stage->session, &reload->revision, &logged);
        stage_notice(stage);
        gate_leave(&stage->gate);
        revision_free(&reload->revision);
        reload->compiled = false;
    } while (was_edited_meanwhile(reload));
    stage_release(stage);
    free(reload);
}

static void ask_for_reload(Registry *registry, Entry *entry)
{
    if (entry->reload == RELOAD_IDLE) {
        Reload *reload = memory_new(sizeof *reload);
        *reload = (Reload){
            .turn.job.run = run_reload, .registry = registry, .stage = stage_retain(entry->stage)};
        threads_post(registry->settings.threads, &reload->turn.job);
    }
    entry->reload = entry->reload == RELOAD_IDLE ? RELOAD_RUNNING : RELOAD_AGAIN;
}

void registry_reload(Registry *registry, const char *name)
{
    uv_mutex_lock(&registry->lock);
    for (int i = 0; i < registry->entries.count; i++) {
        Entry *entry = &registry->entries.items[i];
        if (!name || strcmp(entry->stage->session->name, name) == 0)
            ask_for_reload(registry, entry);
    }
    uv_mutex_unlock(&registry->lock);
}
