/* Reloads a world when a file that it is made from changes. */
#pragma once
#include "scheduler/registry.h"

typedef struct FileWatcher FileWatcher;

FileWatcher *file_watcher_new(uv_loop_t *loop);

/* Starts watching the registry's files. */
void file_watcher_start(FileWatcher *watcher, Registry *registry);

/* Any thread may call this when the set of files has changed. */
void file_watcher_refresh(void *watcher);

/* Once no thread can call that any more. Release it with free() after the loop has run out. */
void file_watcher_close(FileWatcher *watcher);
