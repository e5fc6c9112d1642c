/* Writes a recording to the disk, in the format of io/record_file.h. */
#pragma once
#include "io/record_file.h"

/* Any thread may use it. */
typedef struct RecordFile RecordFile;

/* If `path` holds a recording, it goes on in a new file beside that. Anything else there makes it
 * fail. `report` is told of the first write that fails. */
RecordFile *record_file_create(const char *path, void (*report)(const char *message), Error *err);

/* Returns false and sets `err` if any write failed. Unless `keep`, it leaves the file empty. */
bool record_file_close(RecordFile *record_file, bool keep, Error *err);

const char *record_file_path(const RecordFile *record_file);
bool record_file_has_failed(const RecordFile *record_file);

uint32_t record_file_new_track(RecordFile *record_file);

/* Hands whole records to the operating system, where they outlive the process. */
void record_file_append(RecordFile *record_file, Bytes records);

/* Appends the record, unless it has appended one with this key. */
void record_file_append_once(RecordFile *record_file, uint64_t key, FileRecord record);
