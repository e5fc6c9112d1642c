/* The daemon's worlds, by name, and the files that they use. Any thread may use it. */
#pragma once
#include "rpc/method.h"
#include "server/stage.h"

typedef struct Registry Registry;

typedef struct {
    HostSettings hosts;
    Threads *threads;
    bool paused;               /* how worlds start */
    const char *script_folder; /* where a relative path is also looked for */
    /* Called, on any thread, when the files that worlds are made from may have changed. */
    void (*files_changed)(void *context);
    void *context;
} RegistrySettings;

Registry *registry_new(const RegistrySettings *settings);

/* From now on, clocks end and steps fail. Free it once the threads have finished. */
void registry_stop(Registry *registry);
void registry_free(Registry *registry);

const Worlds *registry_worlds(Registry *registry);

/* Returns a new reference, or NULL and an error. */
Stage *registry_find(Registry *registry, const char *name, Error *err);

/* The file that a decoded URL path stands for, which the caller frees; or NULL. */
char *registry_find_model_file(Registry *registry, const char *route);

/* Calls `visit` for every file whose change should reload a world. It must not use the registry. */
void registry_visit_files(Registry *registry,
                          void (*visit)(void *context, const char *world, const char *path),
                          void *context);

/* Reloads a world in the background. */
void registry_reload(Registry *registry, const char *name);
