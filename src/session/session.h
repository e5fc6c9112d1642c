/* A world as it is served: its name, script, subscribers and whether it runs. */
#pragma once
#include "io/file_set.h"
#include "os/record_writer.h"
#include "rollback/event_corrections.h"
#include "script/script.h"
#include "world/world.h"

typedef struct Rollback Rollback;
typedef struct Recorder Recorder;
typedef struct Replay Replay;

/* What all the worlds of a daemon share. */
typedef struct {
    Workers workers;
    Simd simd;
    ScriptOptions script;    /* each world logs with its name as the context */
    struct Vmc *vmc;         /* the server's, or NULL */
    uint64_t (*clock)(void); /* nanoseconds, for timing ticks; or NULL */
    RecordFile *record_file; /* to record them in, or NULL */
    int64_t hash_interval;   /* ticks between the hashes that it gets */
    bool saved;              /* whether they can be: see session/session_save.h */
} SessionSettings;

/* Is told what a session's subscribers need to know. All zeroes is none. */
typedef struct {
    void *context;
    void (*ticked)(void *context, bool stepped);
    /* A rollback has added the corrections from `first` on. */
    void (*corrected)(void *context, const EventCorrections *corrections, int first);
    /* After a restore, or a reload when nothing of the old definition is left. */
    void (*restarted)(void *context);
    /* `params` is a JSON object. */
    void (*notify)(void *context, const char *method, Bytes params);
    /* The last call. The world still exists. */
    void (*closed)(void *context);
} SessionObserver;

typedef struct {
    char *name, *path; /* these two never change, so any thread may read them */
    const SessionSettings *settings;
    Script *script;
    World *world;
    SessionObserver observer;
    Rollback *rollback;
    Recorder *recorder; /* NULL unless it is being recorded */
    Replay *replay;     /* NULL unless a recording drives it, and so no client may */
    PathList files;     /* whose change calls for a reload */
    Buffer sources; /* of the script that runs, if it can be saved: see session/source_manifest.h */
    uint32_t loads; /* counts attempts, each of which may have changed `files` */
    bool paused;
    uint64_t phase_nanoseconds[3]; /* in all: graphs, physics, publishing */
    double tick_seconds;           /* what a tick costs, smoothed; the server measures it */
} Session;

/* A version of a host's script, compiled without holding the host. */
typedef struct {
    Script *script; /* NULL if it is broken */
    PathList files;
    FileSet contents; /* of those that it read, if it is to be recorded or saved */
    Buffer sources;
    Error error;
} CompiledScript;

/* What a world has been resumed from. */
typedef struct {
    Bytes save;
    bool edited; /* its script or models differ from those that it was saved with */
} ResumeInfo;

/* Returns NULL and sets `err` if the script does not load. */
Session *session_open(const char *name, const char *path, const SessionSettings *settings,
                      Error *err);

/* The same, from a revision that has compiled, which it uses up. */
Session *session_start(const char *name, const char *path, const SessionSettings *settings,
                       CompiledScript *revision);

/* The same, around a world that has been made from the revision. `resumption` may be empty. */
Session *session_adopt(const char *name, const char *path, const SessionSettings *settings,
                       CompiledScript *revision, World *world, ResumeInfo resumption);
void session_close(Session *session);

/* Fails if a recording drives the world. */
bool session_check_changeable(const Session *session, Error *err);

void session_tick(Session *session, bool stepped);

/* These two are session_tick and session_reload for the recording that drives it. */
void session_run_tick(Session *session, bool stepped);
bool session_swap(Session *session, CompiledScript *revision, Error *err);

void session_log(const Session *session, LogLevel level, const char *message);

/* Sends subscribers a notification with the world, its tick and any `message`. */
void session_announce(Session *session, const char *method, const char *message);

CompiledScript revision_compile(const char *name, const char *path,
                                const SessionSettings *settings);

/* `files`, which it uses up, are read in place of the disk's. */
CompiledScript revision_compile_over(const char *name, const char *path,
                                     const SessionSettings *settings, FileSet files);
void revision_free(CompiledScript *revision);

/* Swaps the revision in, and uses it up. A broken one is reported, and the old version runs on. */
bool session_reload(Session *session, CompiledScript *revision, Error *err);
