#include "server/watcher.h"

#include <limits.h>
#include <string.h>

#include "asset/file.h"
#include "server/log.h"

/* An editor saves in several steps, and an exporter in many. */
enum { QUIET_MILLISECONDS = 50 };

/* Folders are watched, since a watch on a file dies when an editor saves by renaming. */
typedef struct {
    uv_fs_event_t events;
    Watcher *watcher;
    bool needed;
    char path[];
} Folder;

typedef struct {
    const Folder *folder;
    const char *name, *world;
} WatchedFile;

struct Watcher {
    uv_async_t refresh;
    uv_timer_t quiet;
    Registry *registry;
    Arena arena; /* holds the files' texts */
    LIST(Folder *) folders;
    LIST(WatchedFile) files;
    PathList changed_worlds;
};

static void on_quiet(uv_timer_t *timer)
{
    Watcher *watcher = CONTAINER_OF(timer, Watcher, quiet);
    for (int i = 0; i < watcher->changed_worlds.count; i++)
        registry_reload(watcher->registry, watcher->changed_worlds.items[i]);
    path_list_free(&watcher->changed_worlds);
}

static void on_change(uv_fs_event_t *events, const char *name, int kinds, int status)
{
    (void)kinds;
    const Folder *folder = CONTAINER_OF(events, Folder, events);
    Watcher *watcher = folder->watcher;
    for (int i = 0; i < watcher->files.count && name && status == 0; i++) {
        const WatchedFile *file = &watcher->files.items[i];
        if (file->folder == folder && strcmp(file->name, name) == 0) {
            path_list_add(&watcher->changed_worlds, file->world);
            uv_timer_start(&watcher->quiet, on_quiet, QUIET_MILLISECONDS, 0);
        }
    }
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

/* NULL if it cannot be watched. */
static Folder *watch_folder(Watcher *watcher, const char *path)
{
    for (int i = 0; i < watcher->folders.count; i++) {
        if (strcmp(watcher->folders.items[i]->path, path) == 0)
            return watcher->folders.items[i];
    }
    Folder *folder = memory_new(sizeof *folder + strlen(path) + 1);
    folder->watcher = watcher;
    memcpy(folder->path, path, strlen(path) + 1);
    uv_fs_event_init(watcher->refresh.loop, &folder->events);
    int status = uv_fs_event_start(&folder->events, on_change, path, 0);
    if (status == 0)
        return LIST_PUSH(watcher->folders, folder);
    uv_close((uv_handle_t *)&folder->events, free_handle);
    if (status != UV_ENOENT && status != UV_ENOTDIR)
        log_line(LOG_WARNING, "cannot watch %s: %s", path, uv_strerror(status));
    return NULL;
}

/* A file whose folder is not there yet is waited for as that folder. */
static void watch_path(Watcher *watcher, const char *world, const char *path)
{
    const char *slash = strrchr(path, '/'), *above = path_folder(&watcher->arena, path);
    Folder *folder = watch_folder(watcher, above);
    if (folder) {
        folder->needed = true;
        LIST_PUSH(watcher->files,
                  (WatchedFile){folder, arena_text(&watcher->arena, slash ? slash + 1 : path),
                                arena_text(&watcher->arena, world)});
    } else if (slash && slash != path) {
        watch_path(watcher, world, above);
    }
}

static void watch_file(void *watcher, const char *world, const char *path)
{
    char target[PATH_MAX];
    watch_path(watcher, world, path);
    if (realpath(path, target) && strcmp(target, path) != 0)
        watch_path(watcher, world, target);
}

static void drop_unneeded(Watcher *watcher)
{
    int kept = 0;
    for (int i = 0; i < watcher->folders.count; i++) {
        Folder *folder = watcher->folders.items[i];
        if (folder->needed)
            watcher->folders.items[kept++] = folder;
        else
            uv_close((uv_handle_t *)&folder->events, free_handle);
        folder->needed = false;
    }
    watcher->folders.count = kept;
}

static void on_refresh(uv_async_t *refresh)
{
    Watcher *watcher = CONTAINER_OF(refresh, Watcher, refresh);
    arena_free(&watcher->arena);
    watcher->files.count = 0;
    registry_visit_files(watcher->registry, watch_file, watcher);
    drop_unneeded(watcher);
}

Watcher *watcher_new(uv_loop_t *loop)
{
    Watcher *watcher = memory_new(sizeof *watcher);
    uv_async_init(loop, &watcher->refresh, on_refresh);
    uv_timer_init(loop, &watcher->quiet);
    return watcher;
}

void watcher_start(Watcher *watcher, Registry *registry)
{
    watcher->registry = registry;
    on_refresh(&watcher->refresh);
}

void watcher_refresh(void *watcher)
{
    uv_async_send(&((Watcher *)watcher)->refresh);
}

void watcher_close(Watcher *watcher)
{
    drop_unneeded(watcher);
    arena_free(&watcher->arena);
    path_list_free(&watcher->changed_worlds);
    free(watcher->folders.items);
    free(watcher->files.items);
    uv_close((uv_handle_t *)&watcher->refresh, NULL);
    uv_close((uv_handle_t *)&watcher->quiet, NULL);
}
