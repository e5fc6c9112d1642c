/* A served world to and from a save: bytes in memory, as in protocol/save.md. Nothing here writes a
 * file. The host's settings must have `saved`. */
#pragma once
#include "session/session.h"

typedef struct SaveWriter SaveWriter;

/* Hold the world for save_writer_new and save_writer_free. Most of the work is in
 * save_writer_write, for which any thread will do while the world runs on. */
SaveWriter *save_writer_new(Session *session);
void save_writer_write(const SaveWriter *writer, Buffer *out);
void save_writer_free(SaveWriter *writer);

/* Those three in turn. */
void session_save(Session *session, Buffer *out);

/* Changes when the world's save would, cosmetic physics aside. */
uint64_t session_fingerprint(Session *session);

/* The texts point into the save. */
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

/* One step of that, which a replay repeats: resumes under the revision, and uses it up. */
Session *session_resume_compiled(const char *name, const char *path,
                                 const SessionSettings *settings, CompiledScript *compiled,
                                 ResumeInfo resume, Error *err);
