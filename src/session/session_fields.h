/* What a save holds of a session beside its world: see protocol/save.md. */
#pragma once
#include "save/tagged.h"
#include "session/session.h"

/* `pending` takes the place of the session's pending inputs. */
void session_fields_put(Buffer *out, const Session *session, const PendingInputs *pending);

/* Read before the world is, so that a fault leaves nothing half made. All zeroes is empty. */
typedef struct {
    PendingInputs pending;
    EventCorrections corrections;
    SessionNotes notes;
} SessionFields;

SessionFields session_fields_get(Fields save);
void session_fields_free(SessionFields *fields);

/* Moves them into a new session. */
void session_fields_apply(SessionFields fields, Session *session);

/* A resume switches stopped callbacks on again, but a log must first be replayed without them. */
bool session_fields_have_stops(Fields save);
void session_fields_keep_stops(Fields save, Session *session);

/* Overwrites the keys and values of the notes with zeroes, in the save's own bytes. */
void session_fields_blank_notes(Fields save);
