/* The container of a recording: a header, and then checksummed records that are only ever added at
 * the end. protocol/recording.md has the bytes, and session/recording.h what the records mean. */
#pragma once
#include "base/buffer.h"

typedef struct {
    uint8_t type;
    uint32_t track; /* which world it is about, from 1 */
    Bytes body;
} FileRecord;

/* Adds what the file starts with. */
void record_add_header(Buffer *out);

/* Frames a record onto `out`. */
void record_add(Buffer *out, FileRecord record);

/* Changes a record that has been framed. */
void record_set_track(uint8_t *record, uint32_t track);

typedef struct {
    uint32_t simulation_version;
    size_t size; /* of the whole */
    Bytes rest;
} RecordReader;

typedef enum {
    RECORD_FILE_RECORD,
    RECORD_FILE_END,
    RECORD_FILE_CUT_OFF,
    RECORD_FILE_DAMAGED
} RecordRead;

/* Whether the bytes start as a recording does, even one that a power cut has left as zeroes. */
bool record_file_could_start(Bytes bytes);

bool record_file_open(RecordReader *reader, Bytes bytes, Error *err);

/* Moves on only if it gives a record. */
RecordRead record_file_read(RecordReader *reader, FileRecord *record);

/* After RECORD_FILE_DAMAGED or itself: moves to the next sound start of a record, if there is one.
 */
bool record_file_skip(RecordReader *reader, uint32_t *track);
