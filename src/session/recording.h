/* The records of a recording. protocol/recording.md gives their bodies, and the numbers are kept
 * for good. */
#pragma once

typedef enum {
    RECORD_FILE = 1,
    RECORD_WORLD,
    RECORD_COMPILE,
    RECORD_STOP,
    /* The rest are changes. Each comes after the stops that happened in it. */
    RECORD_LOAD,
    RECORD_TICK,
    RECORD_INPUT,
    RECORD_REFUSED_INPUT, /* a late one, for which the world was rewound anyway */
    RECORD_CATCH_UP,
    RECORD_SNAPSHOT,
    RECORD_RESTORE,
    RECORD_RELEASE,
    RECORD_END,
    RECORD_RESUME, /* not a change itself: the load that follows is from this save */
    /* Only in a write-ahead log: see protocol/log.md. */
    RECORD_STATE = 64,
    RECORD_PAUSE,
    RECORD_NOTE,
    RECORD_REPORTED,
} RecordType;
