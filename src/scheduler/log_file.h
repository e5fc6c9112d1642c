/* Stores a world's write-ahead log in a file. A job writes what has gathered, and syncs only when
 * something waits for it, so one sync serves all that came during the last. Thread-safe. */
#pragma once
#include "os/threads.h"
#include "session/session.h"

typedef struct LogFile LogFile;

/* What all the files of a folder share. It must outlive them. */
typedef struct {
    Threads *threads; /* whose jobs block on the disk */
    bool sync;        /* if not, bytes count as durable once the operating system has them */
} LogDisk;

/* Maps the file, if there is one, and finds its bytes from `from` on. Unmap `mapped` afterwards. */
bool log_file_read(const char *path, LogPoint from, Bytes *mapped, Bytes *rest, Error *err);

/* Starts the session's log. A new world's is written only after the first log_file_cut. */
LogFile *log_file_start(LogDisk *disk, const char *path, Session *session);

/* Call it now and then, to notice a write that does not end. */
void log_file_poll(LogFile *file);

/* The calls from here on block on the disk. This one makes all that is logged so far durable. */
void log_file_sync(LogFile *file);

/* Call it before writing a save. A new world's must not lie beside the log of an earlier world. */
bool log_file_prepare(LogFile *file, Error *err);

/* Call it once a save of that position is on the disk. A file with nothing left is removed. */
void log_file_cut(LogFile *file, uint64_t position);

/* Call it when a save has failed, since a new world's log is of no use without one. */
void log_file_note_unsaved(LogFile *file, const Error *err);

/* For a world whose save has been removed, or with a `failure` could not be. */
void log_file_remove(LogFile *file, const Error *failure);

/* Closes the log, and frees the rest once its jobs have run. */
void log_file_close(LogFile *file);
