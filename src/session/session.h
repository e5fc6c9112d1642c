/* A running world with its script, rollback and recording. Every change to the world comes through
 * here, and is recorded here. One thread at a time may use a session. */
#pragma once
#include "io/file_set.h"
#include "rollback/rollback.h"
#include "session/notes.h"
#include "session/recorder.h"

typedef struct Session Session;
typedef struct Replay Replay;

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

/* Inputs that arrive together. Late ones leave their worlds rewound until the batch ends, so that
 * they share one resimulation. Until then, those sessions take nothing but more inputs of this
 * batch. All zeroes is empty. */
typedef struct {
    Session *first;
} InputBatch;

/* How far back a recovery could go, if it started from the last save or logged state. */
typedef struct {
    int64_t earliest_tick; /* that a late input can have */
    int64_t first_snapshot;
    int64_t older_snapshot; /* the one before that which it would have too, or 0 */
} LogReach;

struct Session {
    char *name, *path; /* these two never change, so any thread may read them */
    const SessionSettings *settings;
    Script *script;
    World *world;
    SessionObserver observer;
    Rollback *rollback;
    Recorder *recorder; /* NULL unless it is being recorded */
    Replay *replay;     /* NULL unless a recording drives it, and so no client may */
    void (*replay_tick)(Replay *replay, bool stepped); /* with `replay`: plays one tick of it */
    PathList files; /* to watch: a change to one calls for a reload */
    Buffer sources; /* of the script that runs, if it can be saved: see session/source_manifest.h */
    uint32_t loads; /* counts attempts to load, each of which may have changed `files` */
    bool paused;
    bool is_reload_awaited;        /* a client has asked for one, or the last one failed */
    uint64_t phase_nanoseconds[3]; /* totals: graphs, physics, publishing */
    double tick_seconds;           /* what a tick costs, smoothed; the server measures it */
    int known_stops;         /* how many of the script's callbacks were stopped during a change */
    bool has_new_stop;       /* since the rollback's buffer was last reset */
    const InputBatch *batch; /* the open one that has inputs for it, or NULL */
    Session *next_in_batch;
    SessionNotes notes;

    /* The write-ahead log: see session/session_log.h. */
    WorldLog *log; /* NULL unless it has one */
    Recorder *log_recorder;
    void (*log_state)(Session *session, bool rewind); /* records the whole world there */
    LogPoint log_origin;                              /* where a recovered world's log goes on */
    LogReach log_reach;
    bool log_needs_state; /* something has happened that a recovery could not repeat */
};

/* A version of a session's script. Compiling one does not need the session, which can run on. */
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

/* The same, from a script that has compiled. Takes ownership of it. */
Session *session_start(const char *name, const char *path, const SessionSettings *settings,
                       CompiledScript *compiled);

/* The same, around a world that has been made from the script. `resume` may be empty. */
Session *session_adopt(const char *name, const char *path, const SessionSettings *settings,
                       CompiledScript *compiled, World *world, ResumeInfo resume);
void session_close(Session *session);

/* Fails if a recording drives the world, or its log cannot be stored. */
bool session_check_changeable(const Session *session, Error *err);

/* The second half of that. */
bool session_check_log(const Session *session, Error *err);

/* Writes the records of the changes so far. Each function here that makes one ends with this. */
void session_commit(Session *session);

/* Is durable once every change so far is. The session must have a log. */
LogMark session_log_mark(const Session *session);

/* The reach of a recovery that starts from the world as it is. */
LogReach session_reach_from_now(const Session *session);

void session_set_paused(Session *session, bool paused);

/* Forgets the corrections that a step has reported. A tick does so by itself. */
void session_clear_corrections(Session *session);

/* As notes_put. Notes are logged and saved, but never rolled back, and no recording has them. */
void session_put_note(Session *session, const char *key, Bytes value);

/* As rollback_submit, after checking the tick. The session joins `batch`. */
bool session_submit(Session *session, InputBatch *batch, const Input *input, SubmitResult *result,
                    Error *err);

/* Brings its worlds to the present, sends their corrections and writes their records. */
void input_batch_end(InputBatch *batch);

bool session_snapshot(Session *session, int64_t *number, Error *err);
bool session_restore(Session *session, int64_t number, Error *err);
bool session_release(Session *session, int64_t number, Error *err);

/* `stepped` if a client asked for the tick, and not the clock. */
void session_tick(Session *session, bool stepped);

/* These two are session_tick and session_reload for the recording that drives it. */
void session_run_tick(Session *session, bool stepped);
bool session_swap(Session *session, CompiledScript *compiled, Error *err);

void session_log(const Session *session, LogLevel level, const char *message);

CompiledScript compiled_script_load(const char *name, const char *path,
                                    const SessionSettings *settings);

/* Takes ownership of `files`, which are read in place of those on the disk. */
CompiledScript compiled_script_load_over(const char *name, const char *path,
                                         const SessionSettings *settings, FileSet files);
void compiled_script_free(CompiledScript *compiled);

/* Takes ownership of the script, and swaps it in. A broken one is reported, and the old version
 * runs on. An unedited one changes nothing, and subscribers are told only if it is awaited. */
bool session_reload(Session *session, CompiledScript *compiled, Error *err);

/* Whether this version is the last that compiled and was not swapped in, even before a restart. */
bool session_has_refused(const Session *session, const CompiledScript *compiled);
