/* Writes one world's part of a recording, or its write-ahead log. Every function does nothing for a
 * NULL recorder. */
#pragma once
#include "io/file_set.h"
#include "rollback/input.h"
#include "session/recording.h"
#include "session/session_settings.h"
#include "session/world_log.h"

typedef struct Recorder Recorder;

/* NULL unless the settings have a record file. They and the world must outlive it. */
Recorder *recorder_new(const char *name, const char *path, const SessionSettings *settings,
                       World *world);

/* Each flush of this one is a commit. The log and the world must outlive it. */
Recorder *recorder_new_for_log(WorldLog *log, World *world);

/* Records the end, in a recording. */
void recorder_free(Recorder *recorder);

/* The files of a version of the script that is about to be used. */
void recorder_add_files(Recorder *recorder, const FileSet *files);

/* The save that the world is about to start from, if there is one. */
void recorder_add_resume(Recorder *recorder, Bytes save, bool edited);

/* The script's stops from `first` on. */
void recorder_add_stops(Recorder *recorder, const Script *script, int first);

/* A change whose body is the world's tick and, if one is due, its hash. */
void recorder_add_state(Recorder *recorder, RecordType type);

void recorder_add_number(Recorder *recorder, RecordType type, int64_t number);
void recorder_add_input(Recorder *recorder, RecordType type, const Input *input);

void recorder_add_note(Recorder *recorder, const char *key, Bytes value);

/* Puts a record in the place of all those that have not been flushed. */
void recorder_supersede(Recorder *recorder, RecordType type, Bytes body);

bool recorder_has_unflushed(const Recorder *recorder);

/* Records are buffered until this, so that a batch of inputs costs one write. */
void recorder_flush(Recorder *recorder);
