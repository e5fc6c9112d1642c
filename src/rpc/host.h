/* A world as it is served: its name, script, subscribers and whether it runs. */
#pragma once
#include "io/file_set.h"
#include "io/record_file.h"
#include "rpc/stream.h"
#include "script/script.h"

typedef struct Timeline Timeline;
typedef struct Recorder Recorder;
typedef struct Playback Playback;

/* What all the worlds of a daemon share. */
typedef struct {
    Workers workers;
    Simd simd;
    ScriptOptions script;    /* each world logs with its name as the context */
    struct Vmc *vmc;         /* the server's, or NULL */
    uint64_t (*clock)(void); /* nanoseconds, for timing ticks; or NULL */
    RecordFile *record_file; /* to record them in, or NULL */
    int64_t hash_interval;   /* ticks between the hashes that it gets */
    bool saved;              /* whether they can be: see rpc/saving.h */
} HostSettings;

typedef struct {
    char *name, *path; /* these two never change, so any thread may read them */
    const HostSettings *settings;
    Script *script;
    World *world;
    Stream *stream;
    Timeline *timeline;
    Recorder *recorder; /* NULL unless it is being recorded */
    Playback *playback; /* NULL unless a recording drives it, and so no client may */
    PathList files;     /* whose change calls for a reload */
    Buffer sources;     /* of the script that runs, if it can be saved: see rpc/sources.h */
    uint32_t loads;     /* counts attempts, each of which may have changed `files` */
    bool paused;
    uint64_t stage_nanoseconds[3]; /* in all: graphs, physics, publishing */
    double tick_seconds;           /* what a tick costs, smoothed; the server measures it */
} Host;

/* A version of a host's script, compiled without holding the host. */
typedef struct {
    Script *script; /* NULL if it is broken */
    PathList files;
    FileSet contents; /* of those that it read, if it is to be recorded or saved */
    Buffer sources;
    Error error;
} Revision;

/* What a world has been resumed from. */
typedef struct {
    Bytes save;
    bool edited; /* its script or models differ from those that it was saved with */
} Resumption;

/* Returns NULL and sets `err` if the script does not load. */
Host *host_open(const char *name, const char *path, const HostSettings *settings, Error *err);

/* The same, from a revision that has compiled, which it uses up. */
Host *host_start(const char *name, const char *path, const HostSettings *settings,
                 Revision *revision);

/* The same, around a world that has been made from the revision. `resumption` may be empty. */
Host *host_adopt(const char *name, const char *path, const HostSettings *settings,
                 Revision *revision, World *world, Resumption resumption);
void host_close(Host *host);

/* Tells the subscribers that the world has gone, and forgets them. */
void host_end_subscriptions(Host *host);

/* Fails if a recording drives the world. */
bool host_check_changeable(const Host *host, Error *err);

void host_tick(Host *host, bool stepped);

/* These two are host_tick and host_reload for the recording that drives it. */
void host_run_tick(Host *host, bool stepped);
bool host_swap(Host *host, Revision *revision, Error *err);

void host_log(const Host *host, LogLevel level, const char *message);

/* Sends subscribers a notification with the world, its tick and any `message`. */
void host_announce(Host *host, const char *method, const char *message);

Revision revision_compile(const char *name, const char *path, const HostSettings *settings);

/* `files`, which it uses up, are read in place of the disk's. */
Revision revision_compile_over(const char *name, const char *path, const HostSettings *settings,
                               FileSet files);
void revision_free(Revision *revision);

/* Swaps the revision in, and uses it up. A broken one is reported, and the old version runs on. */
bool host_reload(Host *host, Revision *revision, Error *err);
