/* Checked reading of the members of glTF's JSON objects.
 *
 * An error starts with the member's name, and each caller puts its own place in front, which builds
 * "accessors[3].byteOffset: ...". An absent optional member leaves the result as it was,
 * except that an object or array becomes NULL. */
#pragma once
#include "base/arena.h"
#include "io/json_read.h"

typedef enum { OPTIONAL, REQUIRED } Presence;

/* An array of objects, indexed once because cJSON's arrays are linked lists. */
typedef struct {
    const char *name;
    const cJSON **items;
    int count;
} ObjectList;

bool field_object(const cJSON *object, const char *key, Presence presence, const cJSON **value,
                  Error *err);
bool field_array(const cJSON *object, const char *key, Presence presence, const cJSON **value,
                 Error *err);
bool field_text(const cJSON *object, const char *key, Presence presence, const char **value,
                Error *err);
bool field_flag(const cJSON *object, const char *key, bool *value, Error *err);

/* An offset or a count: a whole number from `least` to 2^32 - 1. */
bool field_size(const cJSON *object, const char *key, Presence presence, size_t least,
                size_t *value, Error *err);

bool field_float(const cJSON *object, const char *key, float *value, Error *err);

/* An optional array of exactly `count` numbers. */
bool field_floats(const cJSON *object, const char *key, int count, float *values, Error *err);

/* One of `count` words; `value` becomes its position. */
bool field_choice(const cJSON *object, const char *key, Presence presence, const char *const *words,
                  int count, int *value, Error *err);

/* An absent array is an empty list. */
bool field_list(Arena *arena, const cJSON *object, const char *key, Presence presence,
                ObjectList *list, Error *err);

/* An index into `list`, as a member or as a bare value. The latter's error has no place. */
bool field_index(const cJSON *object, const char *key, Presence presence, const ObjectList *list,
                 int *index, Error *err);
bool value_index(const cJSON *value, const ObjectList *list, int *index, Error *err);
