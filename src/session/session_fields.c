#include "session/session_fields.h"

#include <limits.h>
#include <string.h>

#include "save/world_state.h"
#include "session/stored_input.h"

static void put_pending(Buffer *out, const PendingInputs *pending)
{
    Buffer stored = {0};
    FOR_EACH_PENDING (each, pending) {
        stored.size = 0;
        stored_input_write(each->kept.input, &stored);
        size_t opened = node_open(out, "input");
        put_integer(out, "tick", each->entry.tick);
        put_bytes(out, "packed", buffer_bytes(&stored));
        node_close(out, opened);
    }
    buffer_free(&stored);
}

/* An input that this version cannot read raises input.failed at its tick. */
static void get_pending(Fields fields, PendingInputs *pending)
{
    Arena arena = {0};
    for (Fields saved; node_next(&fields, "input", &saved, NULL);) {
        Input input = stored_input_read(get_bytes(saved, "packed"), &arena);
        if (node_require(saved, input.kind != INPUT_ACTOR_SPAWN || input.actor_spawn.name,
                         "packed"))
            pending_inputs_add(pending, get_integer(saved, "tick", 0, INT64_MAX), &input);
        arena_free(&arena);
    }
}

static void put_corrections(Buffer *out, const EventCorrections *corrections)
{
    put_integer(out, "retractions", corrections->retractions);
    for (int i = 0; i < corrections->ticks.count; i++) {
        Event event = event_list_get(&corrections->events, i);
        size_t opened = node_open(out, "correction");
        event_put(out, &event);
        put_integer(out, "ordinal", event.ordinal);
        put_integer(out, "tick", corrections->ticks.items[i]);
        node_close(out, opened);
    }
}

static void get_corrections(Fields fields, EventCorrections *corrections)
{
    corrections->retractions = (int)get_integer(fields, "retractions", 0, INT_MAX - 1);
    for (Fields saved; node_next(&fields, "correction", &saved, NULL);) {
        Event event = event_get(saved, UINT32_MAX);
        event.ordinal = (int)get_integer(saved, "ordinal", 0, INT_MAX - 1);
        event_list_add_numbered(&corrections->events, &event);
        LIST_PUSH(corrections->ticks, get_integer(saved, "tick", 0, INT64_MAX));
    }
}

static void put_notes(Buffer *out, const SessionNotes *notes)
{
    for (int i = 0; i < notes->count; i++) {
        size_t opened = node_open(out, "note");
        put_text(out, "key", notes->items[i].key);
        put_bytes(out, "value", buffer_bytes(&notes->items[i].value));
        node_close(out, opened);
    }
}

static void get_notes(Fields fields, SessionNotes *notes)
{
    for (Fields saved; node_next(&fields, "note", &saved, NULL);) {
        const char *key = get_text(saved, "key");
        notes_put(notes, key ? key : "", get_bytes(saved, "value"));
    }
}

void session_fields_blank_notes(Fields save)
{
    for (Fields saved; node_next(&save, "note", &saved, NULL);) {
        char *key = (char *)get_text(saved, "key");
        Bytes value = get_bytes(saved, "value");
        if (key)
            memset(key, 0, strlen(key));
        if (value.size)
            memset((uint8_t *)value.data, 0, value.size);
    }
}

static void put_stops(Buffer *out, const Session *session)
{
    const DisabledCallback *stops = script_stops(session->script, &(int){0});
    for (int i = 0; i < session->known_stops; i++) {
        size_t opened = node_open(out, "stopped");
        put_integer(out, "function", stops[i].function);
        node_close(out, opened);
    }
}

bool session_fields_have_stops(Fields save)
{
    return node_find(save, "stopped", &(Fields){0});
}

void session_fields_keep_stops(Fields save, Session *session)
{
    for (Fields saved; node_next(&save, "stopped", &saved, NULL);)
        script_keep_stopped(session->script,
                            (FunctionId)get_integer(saved, "function", 0, INT32_MAX));
    script_stops(session->script, &session->known_stops);
}

void session_fields_put(Buffer *out, const Session *session, const PendingInputs *pending)
{
    put_pending(out, pending);
    put_corrections(out, &session->rollback->corrections);
    put_notes(out, &session->notes);
    put_stops(out, session);
}

SessionFields session_fields_get(Fields save)
{
    SessionFields fields = {0};
    get_pending(save, &fields.pending);
    get_corrections(save, &fields.corrections);
    get_notes(save, &fields.notes);
    return fields;
}

void session_fields_free(SessionFields *fields)
{
    pending_inputs_free(&fields->pending);
    corrections_free(&fields->corrections);
    notes_free(&fields->notes);
}

void session_fields_apply(SessionFields fields, Session *session)
{
    session->rollback->pending = fields.pending;
    session->rollback->corrections = fields.corrections;
    session->notes = fields.notes;
}
