/* Serves the texture that `animd bake` writes, to a renderer that asks a running daemon. */
#include "base/hash.h"
#include "base/json_write.h"
#include "derive/palette_texture.h"
#include "io/base64.h"
#include "rpc/retained.h"

static const double USUAL_ERROR = 0.001;

static void write_result(Call *call, const Character *character, float error, CacheEntry *memo)
{
    Buffer *out = &memo->bytes;
    const Model *model = call_open_meshes(call, character);
    /* Base64 adds a third, and the manifest needs room too. */
    TextureOptions options = {error, .max_bytes = MAX_REPLY / 8 * 5};
    PaletteTexture texture;
    memo->failed =
        !model || !palette_texture_bake(character, model, &options, &texture, &call->err);
    if (memo->failed) {
        buffer_add_text(out, call->err.message);
        return;
    }
    json_verbatim(out, "manifest", buffer_bytes(&texture.manifest));
    json_base64(out, "image", buffer_bytes(&texture.image));
    palette_texture_free(&texture);
}

/* Baking is slow, so it is done once, and for few different errors. */
static bool write_texture(Call *call)
{
    const Character *character = call_retained(call)->data;
    const double *error = call_numbers(call, "error");
    int doublings = (int)floor(log2((error ? *error : USUAL_ERROR) / USUAL_ERROR));
    CacheEntry memo = call_share_cached(
        call, (CacheEntry){.key = hash_word(hash_text(0, character->name), (uint64_t)doublings)});
    call->code = RPC_WRONG_STATE;
    if (!memo.bytes.size) {
        write_result(call, character, (float)ldexp(USUAL_ERROR, doublings), &memo);
        memo = call_share_cached(call, memo);
    }
    if (memo.failed)
        return FAIL(&call->err, "%.*s", (int)memo.bytes.size, (const char *)memo.bytes.data);
    json_verbatim(call->result, NULL, buffer_bytes(&memo.bytes));
    return true;
}

HANDLER(character_bake)
{
    const double *error = call_numbers(call, "error");
    if (error && (*error < 1e-4 || *error > 1))
        return FAIL(&call->err, "'error' must be from 0.0001 to 1 metre");
    const Character *character = call_character(call);
    if (!character)
        return false;
    call_go_on_unlocked(call, write_texture, NULL)->data = character;
    call->continuation->uses_models = true;
    return true;
}
