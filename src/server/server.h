/* The daemon, from start to shutdown. */
#pragma once
#include "net/extension.h"
#include "net/web.h"
#include "session/session.h"
#include "wire/address.h"

typedef struct {
    const char *script; /* of the world "main" */
    const Address *addresses;
    int address_count;
    int socket_mode; /* the permissions of Unix sockets; 0 for their owner alone */
    int threads;     /* 0 to fit the machine */
    bool paused, watch;
    bool stop_on_eof;   /* of standard input, which is a pipe */
    const char *record; /* the file to record to, or NULL */
    long hash_interval;
    const char *state;    /* the folder to save worlds in, or NULL */
    double save_interval; /* seconds */
    bool no_sync;
    Replay *replay; /* of `script`, if that is a recording */
    Simd simd;
    struct HairDevice *hair_device; /* may be NULL */
    ScriptOptions script_options;
    struct Vmc *vmc; /* may be NULL */
    const char *token_file, *watch_token_file;
    WebSettings web;
    Extension *extension; /* may be NULL; its worlds can be saved, and the caller frees it */
} ServerSettings;

/* Serves until SIGINT or SIGTERM, and reloads on SIGHUP. Returns false and sets `err` if it cannot
 * start. */
bool server_run(const ServerSettings *settings, Error *err);
