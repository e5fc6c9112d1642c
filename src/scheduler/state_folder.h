/* The folder that --state names, which holds a save for each world. A thread of its own encodes and
 * writes the saves, in the order in which they were requested. */
#pragma once
#include "scheduler/world_runner.h"

typedef struct StateFolder StateFolder;

/* A save or a removal that is under way. */
typedef struct SaveJob SaveJob;

typedef struct {
    bool failed;
    Error error;
    size_t size;
} SaveResult;

/* Creates the folder if needed, and locks it. `interval` is in seconds, and 0 is never. */
StateFolder *state_folder_open(const char *path, double interval, Threads *threads, Error *err);

/* Waits for the jobs under way. From then on, only state_folder_save_now stores anything. */
void state_folder_drain(StateFolder *folder);
void state_folder_close(StateFolder *folder);

/* The names of the worlds that have a save, in order. Release them with path_list_free. */
PathList state_folder_list(const StateFolder *folder);
char *state_folder_path(const StateFolder *folder, const char *world, Arena *arena);

/* The next four need the world's lock. This one schedules the first save of a resumed world. */
void state_folder_note_resumed(const StateFolder *folder, WorldRunner *runner);

/* Starts a save if one is due, and the world has changed. */
void state_folder_poll(StateFolder *folder, WorldRunner *runner);

/* Pass the result of either to save_job_await. */
SaveJob *state_folder_save(StateFolder *folder, WorldRunner *runner);
SaveJob *state_folder_remove(StateFolder *folder, const char *world);

/* Waits as job_lock_enter does. Once it returns true the job is released, and the change is on the
 * disk or `result` says why not. */
bool save_job_await(SaveJob *save_job, JobWaiter *waiter, SaveResult *result);

/* For shutdown, when no job runs any more. Blocks until the save is on the disk, and logs a
 * failure. */
bool state_folder_save_now(const StateFolder *folder, WorldRunner *runner);
