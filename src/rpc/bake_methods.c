/* What `animd bake` makes, for a renderer that asks a running daemon. */
#include "asset/palette_texture.h"
#include "base/json_write.h"
#include "base/text.h"
#include "rpc/method.h"
#include "script/meshes.h"

static bool bake(Call *call)
{
    const double *error = call_numbers(call, "error");
    if (error && (*error < 1e-4 || *error > 1))
        return FAIL(&call->err, "'error' must be from 0.0001 to 1 metre");
    const Character *character =
        world_find_character(call->host->world, call_text(call, "character", NULL), &call->err);
    if (!character)
        return false;
    call->code = RPC_WRONG_STATE;
    const Model *model = script_open_meshes(call->host->script, character->model_path, &call->err);
    /* Base64 adds a third, and the manifest needs room too. */
    TextureOptions options = {error ? (float)*error : 0.001f, .most_bytes = LARGEST_REPLY / 8 * 5};
    PaletteTexture texture;
    if (!model || !palette_texture_bake(character, model, &options, &texture, &call->err))
        return false;
    json_verbatim(call->result, "manifest", buffer_bytes(&texture.manifest));
    json_key(call->result, "image");
    buffer_add_byte(call->result, '"');
    text_add_base64(call->result, buffer_bytes(&texture.image));
    buffer_add_byte(call->result, '"');
    palette_texture_free(&texture);
    return true;
}

static const Arg bake_args[] = {{"character", ARG_TEXT, true}, {"error", ARG_NUMBER, false}, {0}};

const Method bake_methods[] = {
    {"character.bake", NEEDS_WORLD, bake, bake_args},
    {0},
};
