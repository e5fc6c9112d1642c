#include "cli/retarget_options.h"

#include <string.h>

#include "math/exact.h"
#include "math/rotations.h"

/* NAME=JOINT is a bone, NAME=JOINT,JOINT a chain, and NAME= nothing. */
static bool read_entry(Arena *arena, const char *text, AvatarEntry *entry, Error *err)
{
    char *name = arena_text(arena, text), *rest = strchr(name, '=');
    if (!rest || rest == name)
        return FAIL(err, "a map is NAME=JOINT or NAME=JOINT,JOINT, not '%.200s'", text);
    *rest++ = 0;
    const char **joints = ARENA_NEW(arena, const char *, strlen(rest) + 1);
    *entry = (AvatarEntry){name, joints, 0, strchr(rest, ',') != NULL};
    while (rest && *rest)
        joints[entry->joint_count++] = strsep(&rest, ",");
    return true;
}

static bool read_map(Arena *arena, TextList texts, AvatarEntries *map, Error *err)
{
    AvatarEntry *entries = ARENA_NEW(arena, AvatarEntry, texts.count);
    *map = (AvatarEntries){entries, texts.count};
    for (int i = 0; i < texts.count; i++) {
        if (!read_entry(arena, texts.items[i], &entries[i], err))
            return false;
    }
    return true;
}

/* Reads a finite number that is followed by one of `ends`, or by nothing, and steps over both. */
static bool read_float(const char **text, const char *ends, float *value)
{
    char *end;
    *value = strtof(*text, &end);
    bool read = end != *text && fabsf(*value) < 1e9f && strchr(ends, *end);
    *text = end + (*end != 0);
    return read;
}

/* X,Y,Z[@T], where the rotation about X comes first. */
static bool read_key(const char *text, Quat *turn, float *time)
{
    bool timed = strchr(text, '@') != NULL;
    *turn = QUAT_IDENTITY;
    for (int axis = 0; axis < 3; axis++) {
        float degrees;
        if (!read_float(&text, axis < 2 ? "," : "@", &degrees))
            return false;
        *turn =
            quat_mul(quat_about(VEC3(axis == 0, axis == 1, axis == 2), degrees * PI / 180), *turn);
    }
    return !timed || (read_float(&text, "", time) && *time >= 0);
}

/* The keys of one joint are neighbours in `texts`, and so in the arrays. */
static bool read_corrections(Arena *arena, TextList texts, FitSettings *settings, Error *err)
{
    JointOffset *items = ARENA_NEW(arena, JointOffset, texts.count), *last = NULL;
    Quat *turns = ARENA_NEW(arena, Quat, texts.count);
    float *times = ARENA_NEW(arena, float, texts.count);
    settings->corrections = items;
    for (int i = 0; i < texts.count; i++) {
        char *name = arena_text(arena, texts.items[i]), *key = strrchr(name, '=');
        if (!key || !read_key(key + 1, &turns[i], &times[i]))
            return FAIL(err, "a correction is JOINT=X,Y,Z or JOINT=X,Y,Z@T, not '%.200s'", name);
        *key = 0;
        for (int other = 0; other < settings->correction_count; other++) {
            if (strcmp(items[other].name, name) == 0 &&
                (&items[other] != last || times[i] <= times[i - 1]))
                return FAIL(err, "give the keys of '%.200s' together, in order of time", name);
        }
        if (!last || strcmp(last->name, name) != 0) {
            last = &items[settings->correction_count++];
            *last = (JointOffset){name, times + i, turns + i, 0};
        }
        last->key_count++;
    }
    return true;
}

bool fit_options_read(Arena *arena, const FitOptions *given, FitSettings *settings, Error *err)
{
    return read_map(arena, given->model_map, &settings->model_map, err) &&
           read_map(arena, given->source_map, &settings->source_map, err) &&
           read_corrections(arena, given->corrections, settings, err);
}

void fit_options_free(FitOptions *given)
{
    free(given->model_map.items);
    free(given->source_map.items);
    free(given->corrections.items);
}
