/* Parses the result of character.skins into C structs. */
#include <string.h>

#include "base/json_write.h"
#include "client.h"
#include "result_reader.h"

enum { MATRIX_FLOATS = 16 };

typedef struct {
    AnimdSkins shown;
    Arena arena;
} Skins;

static AnimdSkin read_skin(ResultReader *reader, Bytes object)
{
    Bytes joints = scan_member(object, "joints"), binds = scan_member(object, "inverse_binds"),
          item;
    int count = result_count_items(joints);
    const char **names = ARENA_NEW(reader->arena, const char *, count);
    float *matrices = ARENA_NEW(reader->arena, float, MATRIX_FLOATS *count);
    for (int i = 0; scan_next_item(&joints, !i, &item); i++)
        names[i] = result_read_text(reader, item);
    for (int i = 0; i < count && scan_next_item(&binds, !i, &item); i++)
        result_read_floats(reader, &item, true, matrices + MATRIX_FLOATS * i, MATRIX_FLOATS);
    return (AnimdSkin){result_read_text(reader, scan_member(object, "name")), names, matrices,
                       count};
}

static AnimdSkins *read_skins(const char *json)
{
    Skins *result = memory_new(sizeof *result);
    ResultReader reader = result_reader_open(&result->arena);
    Bytes array = scan_member((Bytes){(const uint8_t *)json, strlen(json)}, "skins"), item;
    int count = result_count_items(array);
    AnimdSkin *skins = ARENA_NEW(&result->arena, AnimdSkin, count);
    for (int i = 0; scan_next_item(&array, !i, &item); i++)
        skins[i] = read_skin(&reader, item);
    result->shown = (AnimdSkins){skins, count};
    result_reader_close(&reader);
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
