/* The folder that --state names, which holds a save and a write-ahead log for each world. A thread
 * of its own encodes and writes the saves, in the order in which they were requested. */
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

typedef struct {
    const char *path;
    double save_interval; /* seconds; 0 is never */
    bool no_sync;         /* replies wait only until the operating system has the log */
} StateSettings;

/* Creates the folder if needed, and locks it. */
StateFolder *state_folder_open(const StateSettings *settings, Threads *threads, Error *err);

/* Waits for the saves under way. From then on, only state_folder_save_now stores any. */
void state_folder_drain(StateFolder *folder);

/* Every world must have been removed or detached. */
void state_folder_close(StateFolder *folder);

/* The names of the worlds that have a save, in order. Release them with path_list_free. */
PathList state_folder_list(const StateFolder *folder);
char *state_folder_save_path(const StateFolder *folder, const char *world, Arena *arena);
char *state_folder_log_path(const StateFolder *folder, const char *world, Arena *arena);

/* The next five need the world's lock. This one starts its log, and schedules its first save. It
 * changes nothing on the disk for a new world. */
void state_folder_attach(StateFolder *folder, WorldRunner *runner);

/* Starts a save if one is due, and the world has changed. */
void state_folder_poll(StateFolder *folder, WorldRunner *runner);

/* Pass the result of either to save_job_await. A removal detaches the world. */
SaveJob *state_folder_save(StateFolder *folder, WorldRunner *runner);
SaveJob *state_folder_remove(StateFolder *folder, WorldRunner *runner);

/* For shutdown. Blocks until the save is on the disk, and logs a failure. */
bool state_folder_save_now(const StateFolder *folder, WorldRunner *runner);

/* Waits as job_lock_enter does. Once it returns true the job is released, and the change is on the
 * disk or `result` says why not. */
bool save_job_await(SaveJob *save_job, JobWaiter *waiter, SaveResult *result);

/* Syncs what the world has logged, and closes its log. A tick may be running meanwhile. */
void state_folder_detach(WorldRunner *runner);
