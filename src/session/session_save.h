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

/* Those three in turn. */
void session_save(Session *session, Buffer *out);

/* Changes when the world's save would, cosmetic physics aside. */
uint64_t session_fingerprint(Session *session);

/* The strings point into the save. */
typedef struct {
    const char *world, *script;
    int64_t tick;
    uint64_t hash;
    bool paused;
} SaveHeading;

/* The bytes may be anything, here and below. This one verifies the checksum. */
bool save_read_heading(Bytes save, SaveHeading *heading, Error *err);

/* As session_open, but the world goes on from the save, and is paused if it was. If the script at
 * `path` has been edited since, the world resumes under the saved version and then reloads. */
Session *session_resume(const char *name, const char *path, const SessionSettings *settings,
                        Bytes save, Error *err);

/* One step of that, which a replay repeats: takes ownership of the script, and resumes under it. */
Session *session_resume_compiled(const char *name, const char *path,
                                 const SessionSettings *settings, CompiledScript *compiled,
                                 ResumeInfo resume, Error *err);
