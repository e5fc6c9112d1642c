/* The settings that all the sessions of a daemon share. */
#pragma once
#include "os/record_writer.h"
#include "script/script.h"

typedef struct {
    Workers workers;
    Simd simd;
    ScriptOptions script;    /* each world logs with its name as the context */
    struct Vmc *vmc;         /* the server's, or NULL */
    uint64_t (*clock)(void); /* nanoseconds, for timing ticks; or NULL */
    RecordFile *record_file; /* to record them in, or NULL */
    int64_t hash_interval;   /* ticks between recorded hashes */
    bool saved;              /* whether they can be saved: see session/session_save.h */
} SessionSettings;
