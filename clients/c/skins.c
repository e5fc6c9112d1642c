/* Parses the result of character.skins into C structs. */
#include <locale.h>
#include <string.h>

#include "base/arena.h"
#include "base/json_write.h"
#include "client.h"
#include "scan.h"

enum { MATRIX_FLOATS = 16 };

typedef struct {
    AnimdSkins shown;
    Arena arena;
} Skins;

typedef struct {
    Arena *arena;
    Buffer text;
    locale_t locale; /* the program's own may want a comma in a fraction */
} SkinReader;

static int count_items(Bytes array)
{
    int count = 0;
    for (Bytes item; scan_next_item(&array, !count, &item);)
        count++;
    return count;
}

static const char *read_text(SkinReader *reader, Bytes value)
{
    const char *text = scan_text(value, &reader->text);
    return arena_text(reader->arena, text ? text : "");
}

static void read_matrix(const SkinReader *reader, Bytes array, float *matrix)
{
    Bytes number;
    for (int i = 0; i < MATRIX_FLOATS && scan_next_item(&array, !i, &number); i++)
        matrix[i] = strtof_l((const char *)number.data, NULL, reader->locale);
}

static AnimdSkin read_skin(SkinReader *reader, Bytes object)
{
    Bytes joints = scan_member(object, "joints"), binds = scan_member(object, "inverse_binds"),
          item;
    int count = count_items(joints);
    const char **names = ARENA_NEW(reader->arena, const char *, count);
    float *matrices = ARENA_NEW(reader->arena, float, MATRIX_FLOATS *count);
    for (int i = 0; scan_next_item(&joints, !i, &item); i++)
        names[i] = read_text(reader, item);
    for (int i = 0; i < count && scan_next_item(&binds, !i, &item); i++)
        read_matrix(reader, item, matrices + MATRIX_FLOATS * i);
    return (AnimdSkin){read_text(reader, scan_member(object, "name")), names, matrices, count};
}

static AnimdSkins *read_skins(const char *json)
{
    Skins *result = memory_new(sizeof *result);
    SkinReader reader = {&result->arena, .locale = newlocale(LC_ALL_MASK, "C", NULL)};
    if (!reader.locale)
        abort();
    Bytes array = scan_member((Bytes){(const uint8_t *)json, strlen(json)}, "skins"), item;
    int count = count_items(array);
    AnimdSkin *skins = ARENA_NEW(&result->arena, AnimdSkin, count);
    for (int i = 0; scan_next_item(&array, !i, &item); i++)
        skins[i] = read_skin(&reader, item);
    result->shown = (AnimdSkins){skins, count};
    freelocale(reader.locale);
    buffer_free(&reader.text);
    return &result->shown;
}

AnimdSkins *animd_fetch_skins(AnimdClient *client, const char *world, const char *character,
                              double timeout)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", world);
    json_text(&params, "character", character);
    json_close_object(&params);
    const char *result = animd_call(client, "character.skins", buffer_text(&params), timeout);
    buffer_free(&params);
    return result ? read_skins(result) : NULL;
}

void animd_skins_free(AnimdSkins *skins)
{
    if (skins)
        arena_free(&((Skins *)skins)->arena);
    free(skins);
}
