/* The container of a recording: a header, and then checksummed records that are only ever added at
 * the end. protocol/recording.md has the bytes, and rpc/recording.h what the records mean. */
#pragma once
#include "base/buffer.h"

typedef struct {
    uint8_t type;
    uint32_t track; /* which world it is about, from 1 */
    Bytes body;
} JournalRecord;

/* Frames a record onto `out`. */
void record_add(Buffer *out, JournalRecord record);

/* One that is being written. Any thread may use it. */
typedef struct Journal Journal;

/* Fails if the file has anything in it. `report` is told of the first write that fails. */
Journal *journal_create(const char *path, void (*report)(const char *message), Error *err);

/* Returns false and sets `err` if any write failed. Unless `keep`, it leaves the file empty. */
bool journal_close(Journal *journal, bool keep, Error *err);

uint32_t journal_new_track(Journal *journal);

/* Hands whole records to the operating system, where they outlive the process. */
void journal_append(Journal *journal, Bytes records);

/* Appends the record, unless it has appended one with this key. */
void journal_append_once(Journal *journal, uint64_t key, JournalRecord record);

typedef struct {
    uint32_t simulation_version;
    size_t size; /* of the whole */
    Bytes rest;
} JournalReader;

typedef enum { JOURNAL_RECORD, JOURNAL_END, JOURNAL_CUT_OFF, JOURNAL_DAMAGED } JournalRead;

bool journal_open(JournalReader *reader, Bytes bytes, Error *err);

/* Moves on only if it gives a record. */
JournalRead journal_read(JournalReader *reader, JournalRecord *record);

/* A recording may be larger than memory, so it is mapped and not read. */
bool journal_map(const char *path, Bytes *bytes, Error *err);
void journal_unmap(Bytes bytes);
