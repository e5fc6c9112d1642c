/* Reloads a world when one of its source files changes. It runs on the loop thread. */
#pragma once
#include "scheduler/registry.h"

typedef struct FileWatcher FileWatcher;

FileWatcher *file_watcher_new(uv_loop_t *loop);

/* Starts watching the registry's files. */
void file_watcher_start(FileWatcher *watcher, Registry *registry);

/* Any thread may call this when the set of files has changed. */
void file_watcher_refresh(void *watcher);

/* Call it once no thread can call file_watcher_refresh. Release the watcher with free() after the
 * loop has ended. */
void file_watcher_close(FileWatcher *watcher);
