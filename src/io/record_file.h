/* The container of a recording: a header, and then checksummed records that are only ever added at
 * the end. protocol/recording.md has the bytes, and session/recording.h what the records mean. */
#pragma once
#include "base/buffer.h"

typedef struct {
    uint8_t type;
    uint32_t track; /* which world it is about, from 1 */
    Bytes body;
} FileRecord;

/* Frames a record onto `out`. */
void record_add(Buffer *out, FileRecord record);

/* One that is being written. Any thread may use it. */
typedef struct RecordFile RecordFile;

/* Fails if the file has anything in it. `report` is told of the first write that fails. */
RecordFile *record_file_create(const char *path, void (*report)(const char *message), Error *err);

/* Returns false and sets `err` if any write failed. Unless `keep`, it leaves the file empty. */
bool record_file_close(RecordFile *record_file, bool keep, Error *err);

uint32_t record_file_new_track(RecordFile *record_file);

/* Hands whole records to the operating system, where they outlive the process. */
void record_file_append(RecordFile *record_file, Bytes records);

/* Appends the record, unless it has appended one with this key. */
void record_file_append_once(RecordFile *record_file, uint64_t key, FileRecord record);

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

bool record_file_open(RecordReader *reader, Bytes bytes, Error *err);

/* Moves on only if it gives a record. */
RecordRead record_file_read(RecordReader *reader, FileRecord *record);

/* A recording may be larger than memory, so it is mapped and not read. */
bool record_file_map(const char *path, Bytes *bytes, Error *err);
void record_file_unmap(Bytes bytes);
