#include "base/names.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum { MAX_COMPARED_LENGTH = 64, MAX_LIST_LENGTH = 400 };

Names names_build(Arena *arena, const char *const *items, int count)
{
    unsigned slot_count = 4;
    while (slot_count < 2u * (unsigned)count)
        slot_count *= 2;
    int *slots = ARENA_NEW(arena, int, slot_count);
    const char **copies = ARENA_NEW(arena, const char *, count);
    for (int i = 0; i < count; i++) {
        copies[i] = arena_text(arena, items[i]);
        unsigned slot = (unsigned)hash_text(0, items[i]) & (slot_count - 1);
        while (slots[slot] && strcmp(copies[slots[slot] - 1], items[i]) != 0)
            slot = (slot + 1) & (slot_count - 1);
        if (!slots[slot])
            slots[slot] = i + 1;
    }
    return (Names){count, copies, slots, slot_count - 1};
}

int names_find(const Names *names, const char *name)
{
    if (!names->count)
        return -1;
    unsigned slot = (unsigned)hash_text(0, name) & names->slot_mask;
    while (names->slots[slot] && strcmp(names->items[names->slots[slot] - 1], name) != 0)
        slot = (slot + 1) & names->slot_mask;
    return names->slots[slot] - 1;
}

int names_require(const Names *names, const char *what, const char *name, Error *err)
{
    int index = names_find(names, name);
    if (index < 0)
        names_report(names->items, names->count, what, name, err);
    return index;
}

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Edits needed to turn `a` into `b`, case aside. Swapping two neighbours counts as one. */
static int edit_distance(const char *a, const char *b)
{
    int a_length = (int)strnlen(a, MAX_COMPARED_LENGTH),
        b_length = (int)strnlen(b, MAX_COMPARED_LENGTH);
    int cost[MAX_COMPARED_LENGTH + 1][MAX_COMPARED_LENGTH + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + (lower_case(a[i - 1]) != lower_case(b[j - 1]));
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

/* How much of `a` and `b` is one qualifier, such as "actor." or "mixamorig:". */
static size_t shared_qualifier(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        length = strchr(".:/_-", a[i]) ? i + 1 : length;
    return length;
}

/* Whether `name` could be a slip for `item`, a part of it, or another form of the same word. */
static bool is_close(const char *name, const char *item, int edits)
{
    size_t qualifier = shared_qualifier(name, item);
    name += qualifier;
    item += qualifier;
    size_t length = strnlen(name, MAX_COMPARED_LENGTH),
           item_length = strnlen(item, MAX_COMPARED_LENGTH);
    size_t stem = 0;
    while (name[stem] && lower_case(name[stem]) == lower_case(item[stem]))
        stem++;
    return edits <= MIN(1 + (int)length / 6, 3) || (length >= 3 && strcasestr(item, name)) ||
           (stem >= 4 && (stem == item_length || 3 * stem >= 2 * MAX(length, item_length)));
}

const char *names_nearest(const char *const *items, int count, const char *name)
{
    const char *nearest = NULL;
    for (int i = 0, least = INT_MAX; i < count; i++) {
        int edits = edit_distance(name, items[i]);
        /* The letters that a part of a name lacks count for less than wrong ones. */
        int distance = strnlen(name, 3) == 3 && strcasestr(items[i], name) ? edits : 4 * edits;
        if (distance < least && is_close(name, items[i], edits)) {
            least = distance;
            nearest = items[i];
        }
    }
    return nearest;
}

/* Only if they are few: the start of a long list helps nobody. */
static void add_choices(const char *const *items, int count, Error *err)
{
    char list[MAX_LIST_LENGTH];
    size_t size = 0;
    for (int i = 0; i < count && size < sizeof list; i++)
        size += (size_t)snprintf(list + size, sizeof list - size, "%s%s", i ? ", " : "", items[i]);
    if (size < sizeof list)
        error_append(err, ". There are: %s", list);
}

bool names_report(const char *const *items, int count, const char *what, const char *name,
                  Error *err)
{
    const char *nearest = names_nearest(items, count, name);
    error_format(err, "no %s '%.200s'", what, name);
    if (nearest)
        error_append(err, "; did you mean '%.200s'?", nearest);
    else if (count)
        add_choices(items, count, err);
    else
        error_append(err, "; there are none");
    return false;
}
