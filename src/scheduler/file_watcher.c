#include "scheduler/file_watcher.h"

#include <string.h>

#include "base/path.h"
#include "os/file.h"
#include "os/log.h"

/* An editor saves in several steps, and an exporter in many. */
enum { DEBOUNCE_MILLISECONDS = 50 };

/* Folders are watched, since a watch on a file dies when an editor saves by renaming. */
typedef struct {
    uv_fs_event_t events;
    FileWatcher *watcher;
    bool is_old;
    char path[];
} Folder;

typedef struct {
    const Folder *folder;
    const char *path, *name, *world;
    uint64_t stamp; /* file_stamp at the last check */
} WatchedFile;

typedef LIST(WatchedFile) FileList;

struct FileWatcher {
    uv_async_t refresh;
    uv_timer_t debounce;
    Registry *registry;
    Arena arena; /* holds the strings of `files` */
    LIST(Folder *) folders;
    FileList files;
    PathList changed_worlds;
};

static void on_debounce(uv_timer_t *timer)
{
    FileWatcher *watcher = CONTAINER_OF(timer, FileWatcher, debounce);
    for (int i = 0; i < watcher->files.count; i++)
        watcher->files.items[i].stamp = file_stamp(watcher->files.items[i].path);
    for (int i = 0; i < watcher->changed_worlds.count; i++)
        registry_reload(watcher->registry, watcher->changed_worlds.items[i]);
    path_list_free(&watcher->changed_worlds);
}

static void reload_soon(FileWatcher *watcher, const char *world)
{
    path_list_add(&watcher->changed_worlds, world);
    uv_timer_start(&watcher->debounce, on_debounce, DEBOUNCE_MILLISECONDS, 0);
}

/* This is how libuv tells that the folder itself was moved or removed. */
static bool is_own_name(const Folder *folder, const char *name)
{
    return strcmp(path_name(folder->path), name) == 0;
}

static void on_change(uv_fs_event_t *events, const char *name, int kinds, int status)
{
    (void)kinds;
    const Folder *folder = CONTAINER_OF(events, Folder, events);
    FileWatcher *watcher = folder->watcher;
    for (int i = 0; i < watcher->files.count && name && status == 0; i++) {
        const WatchedFile *file = &watcher->files.items[i];
        if (file->folder == folder && (strcmp(file->name, name) == 0 || is_own_name(folder, name)))
            reload_soon(watcher, file->world);
    }
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

/* NULL if it cannot be watched. */
static Folder *watch_folder(FileWatcher *watcher, const char *path)
{
    for (int i = 0; i < watcher->folders.count; i++) {
        if (!watcher->folders.items[i]->is_old &&
            strcmp(watcher->folders.items[i]->path, path) == 0)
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

/* If the file's folder does not exist yet, this watches for that folder instead. */
static void watch_path(FileWatcher *watcher, const char *world, const char *path)
{
    const char *slash = strrchr(path, '/'), *above = path_folder(&watcher->arena, path);
    Folder *folder = watch_folder(watcher, above);
    if (folder) {
        const char *copy = arena_text(&watcher->arena, path);
        LIST_PUSH(watcher->files,
                  (WatchedFile){folder, copy, path_name(copy), arena_text(&watcher->arena, world),
                                file_stamp(path)});
    } else if (slash && slash != path) {
        watch_path(watcher, world, above);
    }
}

static void watch_file(void *watcher, const char *world, const char *path)
{
    const char *target = file_real_path(&((FileWatcher *)watcher)->arena, path);
    watch_path(watcher, world, path);
    if (target && strcmp(target, path) != 0)
        watch_path(watcher, world, target);
}

/* A watch dies with its folder, even if another takes its name, so each refresh creates new
 * watches. The old ones are closed afterwards, which leaves no gap. */
static void drop_old_watches(FileWatcher *watcher)
{
    int kept = 0;
    for (int i = 0; i < watcher->folders.count; i++) {
        Folder *folder = watcher->folders.items[i];
        if (!folder->is_old)
            watcher->folders.items[kept++] = folder;
        else
            uv_close((uv_handle_t *)&folder->events, free_handle);
        folder->is_old = true;
    }
    watcher->folders.count = kept;
}

static void on_refresh(uv_async_t *refresh)
{
    FileWatcher *watcher = CONTAINER_OF(refresh, FileWatcher, refresh);
    Arena old_strings = watcher->arena;
    FileList old = watcher->files;
    watcher->arena = (Arena){0};
    watcher->files = (FileList){0};
    registry_visit_files(watcher->registry, watch_file, watcher);
    drop_old_watches(watcher);
    /* A dead watch has missed any change since the reload began. */
    for (int i = 0; i < old.count; i++) {
        if (file_stamp(old.items[i].path) != old.items[i].stamp)
            reload_soon(watcher, old.items[i].world);
    }
    free(old.items);
    arena_free(&old_strings);
}

FileWatcher *file_watcher_new(uv_loop_t *loop)
{
    FileWatcher *watcher = memory_new(sizeof *watcher);
    uv_async_init(loop, &watcher->refresh, on_refresh);
    uv_timer_init(loop, &watcher->debounce);
    return watcher;
}

void file_watcher_start(FileWatcher *watcher, Registry *registry)
{
    watcher->registry = registry;
    on_refresh(&watcher->refresh);
}

void file_watcher_refresh(void *watcher)
{
    uv_async_send(&((FileWatcher *)watcher)->refresh);
}

void file_watcher_close(FileWatcher *watcher)
{
    drop_old_watches(watcher);
    arena_free(&watcher->arena);
    path_list_free(&watcher->changed_worlds);
    free(watcher->folders.items);
    free(watcher->files.items);
    uv_close((uv_handle_t *)&watcher->refresh, NULL);
    uv_close((uv_handle_t *)&watcher->debounce, NULL);
}
