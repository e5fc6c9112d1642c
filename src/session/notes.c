#include "session/notes.h"

#include <string.h>

static int lower_bound(const SessionNotes *notes, const char *key)
{
    int low = 0;
    for (int high = notes->count; low < high;) {
        int middle = low + (high - low) / 2;
        if (strcmp(notes->items[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void free_note(SessionNote *note)
{
    free(note->key);
    buffer_free(&note->value);
}

bool notes_put(SessionNotes *notes, const char *key, Bytes value)
{
    int at = lower_bound(notes, key);
    size_t after = sizeof(SessionNote) * (size_t)(notes->count - at);
    if (at == notes->count || strcmp(notes->items[at].key, key) != 0) {
        if (!value.size)
            return false;
        LIST_PUSH(*notes, (SessionNote){0});
        memmove(notes->items + at + 1, notes->items + at, after);
        notes->items[at] = (SessionNote){.key = memory_copy_text(key)};
    }
    SessionNote *note = &notes->items[at];
    if (!value.size) {
        free_note(note);
        memmove(note, note + 1, after - sizeof *note);
        notes->count--;
        return true;
    }
    if (value.size == note->value.size && memcmp(value.data, note->value.data, value.size) == 0)
        return false;
    note->value.size = 0;
    buffer_add(&note->value, value.data, value.size);
    return true;
}

Bytes notes_get(const SessionNotes *notes, const char *key)
{
    int at = lower_bound(notes, key);
    bool found = at < notes->count && strcmp(notes->items[at].key, key) == 0;
    return found ? buffer_bytes(&notes->items[at].value) : (Bytes){0};
}

void notes_free(SessionNotes *notes)
{
    for (int i = 0; i < notes->count; i++)
        free_note(&notes->items[i]);
    free(notes->items);
    *notes = (SessionNotes){0};
}
