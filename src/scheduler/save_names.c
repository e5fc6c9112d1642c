#include "scheduler/save_names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char *file_name(const char *world, const char *extension, Arena *arena)
{
    Buffer name = {0};
    for (const char *at = world; *at; at++) {
        if (*at == '/' || *at == '%' || (*at == '.' && at == world))
            buffer_add_format(&name, "%%%02X", (unsigned)*at);
        else
            buffer_add_byte(&name, (uint8_t)*at);
    }
    char *file = arena_format(arena, "%s%s", buffer_text(&name), extension);
    buffer_free(&name);
    return file;
}

char *save_file_name(const char *world, Arena *arena)
{
    return file_name(world, ".save", arena);
}

char *log_file_name(const char *world, Arena *arena)
{
    return file_name(world, ".log", arena);
}

char *save_world_name(const char *file, Arena *arena)
{
    const char *end = strrchr(file, '.');
    char *world = arena_text(arena, file), *to = world;
    for (const char *at = file; end && at < end; at++) {
        bool is_escape = *at == '%' && end - at > 2;
        *to++ = (char)(is_escape ? strtol((const char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    *to = 0;
    return *world && strcmp(save_file_name(world, arena), file) == 0 ? world : NULL;
}

bool save_check_name(const char *world, Error *err)
{
    Arena arena = {0};
    size_t length = strlen(save_file_name(world, &arena));
    arena_free(&arena);
    return length <= NAME_MAX ||
           FAIL(err, "the world's name is %zu bytes too long to name its save", length - NAME_MAX);
}
