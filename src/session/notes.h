/* Values by key that outlast a restart with their world, and are no part of its simulation. */
#pragma once
#include "base/buffer.h"
#include "base/memory.h"

typedef struct {
    char *key;
    Buffer value;
} SessionNote;

/* In the order of their keys. All zeroes is empty. */
typedef LIST(SessionNote) SessionNotes;

/* Copies both. An empty value removes the key. Returns whether anything has changed. */
bool notes_put(SessionNotes *notes, const char *key, Bytes value);

/* Empty if there is no such key. */
Bytes notes_get(const SessionNotes *notes, const char *key);
void notes_free(SessionNotes *notes);
