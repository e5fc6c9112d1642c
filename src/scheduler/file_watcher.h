/* Reloads a world when a file that it is made from changes. */
#pragma once
#include "scheduler/registry.h"

typedef struct Watcher Watcher;

Watcher *watcher_new(uv_loop_t *loop);

/* Starts watching the registry's files. */
void watcher_start(Watcher *watcher, Registry *registry);

/* Any thread may call this when the set of files has changed. */
void watcher_refresh(void *watcher);

/* Once no thread can call that any more. Release it with free() after the loop has run out. */
void watcher_close(Watcher *watcher);
