/* The daemon's worlds, by name, and the files that they use. Thread-safe. */
#pragma once
#include "rpc/method.h"
#include "scheduler/state_folder.h"
#include "session/session_log.h"

typedef struct Registry Registry;

typedef struct {
    SessionSettings sessions;
    Threads *threads;
    Access *access;
    Replay *replay;     /* becomes the first world; may be NULL */
    StateFolder *state; /* may be NULL */
    bool paused;        /* how worlds start */
    const char *script,
        *script_folder; /* the first world's; others' are there or in the asset folders */
    /* Called, on any thread, when the files that worlds are made from may have changed. */
    void (*files_changed)(void *context);
    void *context;
} RegistrySettings;

Registry *registry_new(const RegistrySettings *settings);

/* Ends the worlds' clocks, and makes requests fail. Free it once the threads have finished. */
void registry_stop(Registry *registry);
bool registry_is_stopping(Registry *registry);
void registry_free(Registry *registry);

/* Once it has stopped and the state folder is drained, saves each world as soon as its lock is
 * free, and closes its log. One that is still busy at `deadline` is left to its log. Returns
 * whether every world was saved. */
bool registry_save_all(Registry *registry, uint64_t deadline);

/* Must be held by a job that may wait for one world's lock while it holds another's. That rules out
 * deadlock. */
JobLock *registry_multi_world_lock(Registry *registry);

/* Returns a new reference to the world, locked. `paused` may be NULL. On failure it sets `err`, and
 * `code` too if the script is at fault. */
WorldRunner *registry_create(Registry *registry, const char *name, const char *script,
                             const bool *paused, int *code, Error *err);

/* The same, for a world that resumes from a save and its log. */
WorldRunner *registry_resume(Registry *registry, const char *name, const char *script,
                             StoredWorld stored, Error *err);

/* Refuses the name from now on, since a new world would overwrite a save that could not be resumed.
 */
void registry_reserve_name(Registry *registry, const char *name);

/* Removes a world, whose lock the caller holds. */
void registry_destroy(Registry *registry, WorldRunner *runner);

/* Writes the names of the worlds into an open JSON array. */
void registry_list(Registry *registry, Buffer *out);

/* Returns a new reference, or NULL and an error. */
WorldRunner *registry_find(Registry *registry, const char *name, Error *err);

/* The path of the file that a decoded URL path names, which the caller frees; or NULL. A model that
 * is not glTF also adds its GLB to `contents`. `world` is NULL for any. */
char *registry_find_model_file(Registry *registry, const char *world, const char *route,
                               Buffer *contents);

/* Calls `visit` for every file whose change should reload a world. `visit` must not use the
 * registry. */
void registry_visit_files(Registry *registry,
                          void (*visit)(void *context, const char *world, const char *path),
                          void *context);

/* Calls `visit` for every world, without locking it. `visit` must not use the registry. */
void registry_visit(Registry *registry, void (*visit)(void *context, WorldRunner *runner),
                    void *context);

/* NULL without --state. */
StateFolder *registry_state_folder(const Registry *registry);

bool registry_recording_has_failed(const Registry *registry);

TickHistograms *registry_histograms(Registry *registry);

/* Reloads a world in the background; with NULL, all of them. */
void registry_reload(Registry *registry, const char *name);
