#include "scheduler/resume.h"

#include <inttypes.h>
#include <string.h>

#include "os/file.h"
#include "os/log.h"
#include "scheduler/log_file.h"
#include "session/session_save.h"

static void unlock_world(WorldRunner *runner)
{
    job_lock_leave(&runner->lock);
    runner_release(runner);
}

static void log_resumed(const Session *session)
{
    Error text;
    error_format(&text, "resumed at tick %" PRId64 "%s", session->world->tick,
                 session->paused ? ", paused" : "");
    log_for_world(session->name, LOG_INFO, text.message);
}

/* With no `script`, the world uses the one that it was created with. */
static WorldRunner *recover(Registry *registry, const StateFolder *folder, const char *world,
                            const char *script, Arena *arena, Error *err)
{
    const char *path = state_folder_save_path(folder, world, arena),
               *log_path = state_folder_log_path(folder, world, arena);
    StoredWorld stored;
    SaveHeading heading;
    if (!file_read(arena, path, &stored.save, err))
        return NULL;
    if (!save_read_heading(stored.save, &heading, err)) {
        error_prepend(err, "%.300s: ", path);
        return NULL;
    }
    Bytes mapped;
    WorldRunner *runner = NULL;
    if (log_file_read(log_path, heading.log, &mapped, &stored.log, err)) {
        runner = registry_resume(registry, world, script ? script : heading.script, stored, err);
        if (!runner && stored.log.size)
            error_prepend(err, "%.250s and %.250s: ", path, log_path);
        else if (!runner)
            error_prepend(err, "%.300s: ", path);
    }
    file_unmap(mapped);
    return runner;
}

static bool resume(Registry *registry, const StateFolder *folder, const char *world,
                   const char *script, Error *err)
{
    Arena arena = {0};
    WorldRunner *runner = recover(registry, folder, world, script, &arena, err);
    arena_free(&arena);
    if (!runner)
        return FAIL_IN(err,
                       "cannot resume; the save is kept, and without it the world starts anew: ");
    log_resumed(runner->session);
    unlock_world(runner);
    return true;
}

static bool create_main(Registry *registry, const char *script, Error *err)
{
    WorldRunner *runner = registry_create(registry, "main", script, NULL, &(int){0}, err);
    if (runner)
        unlock_world(runner);
    return runner != NULL;
}

bool resume_worlds(Registry *registry, const StateFolder *folder, const char *script, Error *err)
{
    PathList worlds = folder ? state_folder_list(folder) : (PathList){0};
    bool has_main = false;
    for (int i = 0; i < worlds.count; i++)
        has_main |= strcmp(worlds.items[i], "main") == 0;
    bool opened = has_main ? resume(registry, folder, "main", script, err)
                           : create_main(registry, script, err);
    for (int i = 0; opened && i < worlds.count; i++) {
        const char *world = worlds.items[i];
        Error why;
        if (strcmp(world, "main") == 0 || resume(registry, folder, world, NULL, &why))
            continue;
        log_for_world(world, LOG_ERROR, why.message);
        registry_reserve_name(registry, world);
    }
    path_list_free(&worlds);
    return opened;
}
