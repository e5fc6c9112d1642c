/* A served world to and from a save: bytes in memory, as in protocol/save.md. Nothing here writes a
 * file. The host's settings must have `saved`. */
#pragma once
#include "session/session.h"

typedef struct SaveWriter SaveWriter;

/* Hold the world for saving_begin and saving_free. Most of the work is in saving_write, for which
 * any thread will do while the world runs on. */
SaveWriter *saving_begin(Session *session);
void saving_write(const SaveWriter *saving, Buffer *out);
void saving_free(SaveWriter *saving);

/* Those three in turn. */
void host_save(Session *session, Buffer *out);

/* Changes when the world's save would, cosmetic physics aside. */
uint64_t host_fingerprint(Session *session);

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
Session *host_resume(const char *name, const char *path, const SessionSettings *settings,
                     Bytes save, Error *err);

/* One step of that, which a replay repeats: resumes under the revision, and uses it up. */
Session *host_resume_under(const char *name, const char *path, const SessionSettings *settings,
                           CompiledScript *revision, ResumeInfo resumption, Error *err);
