#include "base/names.h"

#include <limits.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum { LONGEST_COMPARED = 64 };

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
    int a_length = (int)strnlen(a, LONGEST_COMPARED), b_length = (int)strnlen(b, LONGEST_COMPARED);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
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

bool names_report(const char *const *items, int count, const char *what, const char *name,
                  Error *err)
{
    const char *nearest = NULL;
    int least = INT_MAX;
    for (int i = 0; i < count; i++) {
        int distance = 4 * edit_distance(name, items[i]);
        /* "walk" means "Walking_A" rather than the closer "Idle". */
        if (strlen(name) >= 3 && strcasestr(items[i], name))
            distance /= 4;
        if (distance < least) {
            least = distance;
            nearest = items[i];
        }
    }
    if (!nearest)
        return FAIL(err, "no %s '%.200s'; there are none", what, name);
    return FAIL(err, "no %s '%.200s'; did you mean '%.200s'?", what, name, nearest);
}
