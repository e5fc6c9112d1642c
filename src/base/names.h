/* An immutable list of names with look-up, and "did you mean" for those that are not in it. */
#pragma once
#include "base/arena.h"
#include "base/error.h"

typedef struct {
    int count;
    const char *const *items;
    const int *slots; /* open addressing; an item's index plus one, or 0 */
    unsigned slot_mask;
} Names;

/* Copies the names into `arena`. Of equal names, the first is the one found. */
Names names_build(Arena *arena, const char *const *items, int count);

/* Returns the index, or -1. */
int names_find(const Names *names, const char *name);

/* As names_find, but a miss sets `err` as names_report does. */
int names_require(const Names *names, const char *what, const char *name, Error *err);

/* The one that was most likely meant, or NULL if none is close. */
const char *names_nearest(const char *const *items, int count, const char *name);

/* Sets `err` to "no WHAT 'NAME'; did you mean 'NEAREST'?" and returns false. If none is close, and
 * there are few, it lists them instead. */
bool names_report(const char *const *items, int count, const char *what, const char *name,
                  Error *err);
