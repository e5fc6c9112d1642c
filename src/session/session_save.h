/* Saves and resumes a session. A save is bytes in memory, as in protocol/save.md, and nothing here
 * writes a file. The session's settings must have `saved`. */
#pragma once
#include "session/session.h"

typedef struct SaveWriter SaveWriter;

/* Creating and freeing a writer need the world's lock. Most of the work is in save_writer_write,
 * which any thread may call while the world runs on. */
SaveWriter *save_writer_new(Session *session);
void save_writer_write(const SaveWriter *writer, Buffer *out);
void save_writer_free(SaveWriter *writer);

/* Where the save lies in the world's log; zeroes if that has none. */
LogPoint save_writer_log_point(const SaveWriter *writer);

/* A writer's whole life. */
void session_save(Session *session, Buffer *out);

/* The same, with other inputs than the session's as the pending ones. The world may be rewound. */
void session_save_with(Session *session, const PendingInputs *pending, Buffer *out);

/* The strings point into the save. */
typedef struct {
    const char *world, *script;
    int64_t tick;
    uint64_t hash;
    bool paused;
    LogPoint log; /* a save that was made without a log names one after its own bytes */
} SaveHeading;

/* The bytes may be anything, here and below. This one verifies the checksum. */
bool save_read_heading(Bytes save, SaveHeading *heading, Error *err);

/* As session_open, but the world goes on from the save, and is paused if it was. If the script at
 * `path` has been edited since, the world resumes under the saved version and then reloads. If the
 * edit is broken, or was refused before, that is reported and the saved version runs on. */
Session *session_resume(const char *name, const char *path, const SessionSettings *settings,
                        Bytes save, Error *err);

/* Resumes under the saved version, with the callbacks that were stopped, and does not reload.
 * `exact` says whether it will go on as the world that was saved did. */
Session *session_resume_as_saved(const char *name, const char *path,
                                 const SessionSettings *settings, Bytes save, bool *exact,
                                 Error *err);

/* Loads the script anew, to see whether it is still the one that the session runs. */
bool session_is_latest(const Session *session);

/* One step of a resume, which a replay repeats. Takes ownership of the script. */
Session *session_resume_compiled(const char *name, const char *path,
                                 const SessionSettings *settings, CompiledScript *compiled,
                                 ResumeInfo resume, Error *err);
