/* A world as it is served: its name, script, subscribers and whether it runs. */
#pragma once
#include "rpc/stream.h"
#include "script/script.h"

/* What all the worlds of a daemon share. */
typedef struct {
    Workers workers;
    Simd simd;
    ScriptOptions script; /* each world logs with its name as the context */
    struct Vmc *vmc;      /* the server's, or NULL */
} HostSettings;

typedef struct Timeline Timeline;

typedef struct {
    char *name, *path; /* these two never change, so any thread may read them */
    const HostSettings *settings;
    Script *script;
    World *world;
    Stream *stream;
    Timeline *timeline;
    PathList files; /* whose change calls for a reload */
    uint32_t loads; /* counts attempts, each of which may have changed `files` */
    bool paused;
    uint64_t stage_nanoseconds[3]; /* in all: graphs, physics, publishing */
    double tick_seconds;           /* what a tick costs, smoothed; the server measures it */
} Host;

/* A version of a host's script, compiled without holding the host. */
typedef struct {
    Script *script; /* NULL if it is broken */
    PathList files;
    Error error;
} Revision;

/* Returns NULL and sets `err` if the script does not load. */
Host *host_open(const char *name, const char *path, const HostSettings *settings, Error *err);
void host_close(Host *host);

/* Tells the subscribers that the world has gone, and forgets them. */
void host_end_subscriptions(Host *host);

void host_tick(Host *host, bool stepped);

/* Sends subscribers a notification with the world, its tick and any `message`. */
void host_announce(Host *host, const char *method, const char *message);

Revision revision_compile(const char *name, const char *path, const HostSettings *settings);
void revision_free(Revision *revision);

/* Swaps the revision in, and uses it up. A broken one is reported, and the old version runs on. */
bool host_reload(Host *host, Revision *revision, Error *err);
