/* The threads that the simulation may use, handed to it as function pointers. */
#pragma once
#include "base/arena.h"

/* `scratch` belongs to the thread that runs the task, and is rewound afterwards. */
typedef void WorkerTask(void *argument, int index, Arena *scratch);

typedef struct {
    void *context;
    /* Runs `task` once for each index below `count`, in any order, and returns when all are done.
     * The calling thread takes part. */
    void (*parallel_for)(void *context, int count, WorkerTask *task, void *argument);
    /* The calling thread's scratch memory. Rewind it to where it was found. */
    Arena *(*scratch)(void *context);
    struct HairDevice *hair_device; /* runs cosmetic hair; may be NULL */
} Workers;

/* Workers that run everything on the calling thread, in `scratch`. */
Workers workers_serial(Arena *scratch);
