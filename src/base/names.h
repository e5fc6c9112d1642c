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

typedef struct {
    const char *name; /* NULL if there are none */
    bool is_close;    /* enough for a slip of the pen */
} Nearest;

Nearest names_nearest(const char *const *items, int count, const char *name);

/* Sets `err` to "no WHAT 'NAME'; did you mean 'NEAREST'?" and returns false. If that one is not
 * close, and there are few, the choices follow. */
bool names_report(const char *const *items, int count, const char *what, const char *name,
                  Error *err);
