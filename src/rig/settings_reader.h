/* Reads, by name, the settings that the compiler wrote for one pose stage or blend node. Through it
 * a kind builds its own definition without knowing of Lua. An absent setting is 0 or empty. */
#pragma once
#include "pose/skeleton.h"

typedef struct SettingsReader SettingsReader;
struct SettingsReader {
    Arena *arena; /* lasts as long as the character, and holds the lists */
    const Skeleton *skeleton;
    float scale; /* the character's */
    bool (*flag)(const SettingsReader *reader, const char *key);
    double (*number)(const SettingsReader *reader, const char *key);
    const double *(*numbers)(const SettingsReader *reader, const char *key, int *count);
    /* The index of a string in `choices`, which ends with NULL. */
    int (*choice)(const SettingsReader *reader, const char *key, const char *const *choices);
    int (*joint)(const SettingsReader *reader, const char *key); /* -1 if absent */
    const int *(*joints)(const SettingsReader *reader, const char *key, int *count);
    /* Ends the reading with an error, unless `holds`. A client reads settings from bytes that may
     * be damaged, so check whatever `apply` could not survive. */
    void (*require)(const SettingsReader *reader, bool holds, const char *key);
    const void *table; /* for those functions */
};
