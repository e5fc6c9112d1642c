/* `animd bake`: bakes clips into a texture of skinning matrices, for crowds on the GPU. */
#include <string.h>

#include "base/path.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/script_options.h"
#include "derive/palette_texture.h"
#include "load/meshes.h"
#include "load/script_load.h"

enum { MAX_BYTES = 1 << 30 };

typedef struct {
    const char *path, *character, *out;
    const char *manifest_path, *image_path;
    double error, rate;
    TextList assets;
    Limits limits;
} Request;

/* OUT may name either file, or their stem. */
static void name_outputs(Arena *arena, Request *request)
{
    bool is_manifest = path_has_ending(request->out, ".json");
    bool is_image = path_has_ending(request->out, ".exr");
    int stem = (int)(strrchr(request->out, is_manifest || is_image ? '.' : 0) - request->out);
    request->manifest_path =
        is_manifest ? request->out : arena_format(arena, "%.*s.json", stem, request->out);
    request->image_path =
        is_image ? request->out : arena_format(arena, "%.*s.exr", stem, request->out);
}

static const Character *choose_character(const Request *request, const WorldDefinition *world,
                                         Error *err)
{
    const Names *names = &world->character_names;
    if (!request->character && names->count != 1) {
        error_format(err, "%.300s: has %d characters; choose one with --character", request->path,
                     names->count);
        return NULL;
    }
    int index = request->character ? names_require(names, "character", request->character, err) : 0;
    return index < 0 ? NULL : &world->characters[index];
}

static bool write_texture(const Request *request, PaletteTexture *texture, Buffer *out, Error *err)
{
    buffer_add_byte(&texture->manifest, '\n');
    if (!output_write_pair(request->manifest_path, buffer_bytes(&texture->manifest),
                           request->image_path, buffer_bytes(&texture->image), err))
        return false;
    buffer_add_format(out, "Wrote %s: %d x %d texels, %d frames, within %.3f mm\nWrote %s",
                      request->image_path, texture->width, texture->height, texture->frame_count,
                      1000 * texture->error, request->manifest_path);
    return true;
}

static bool bake_script(const Request *request, Script *script, Buffer *out, Error *err)
{
    const Character *character = choose_character(request, script_definition(script), err);
    const Model *model = character ? script_open_meshes(script, character->model_path, err) : NULL;
    if (!model || !output_spares_model(request->manifest_path, model, err) ||
        !output_spares_model(request->image_path, model, err))
        return false;
    ProgressBar progress = progress_start("Baking");
    TextureOptions options = {(float)request->error,          (float)request->rate, MAX_BYTES,
                              path_name(request->image_path), progress_report,      &progress};
    PaletteTexture texture;
    bool done = palette_texture_bake(character, model, &options, &texture, err);
    progress_end(&progress);
    done = done && write_texture(request, &texture, out, err);
    palette_texture_free(&texture);
    return done;
}

static int bake(const Command *command, Request *request)
{
    if (!*path_name(request->out))
        return command_misused(command, "-o needs a name in that folder, as in '%scrowd'",
                               request->out);
    Error err;
    Arena arena = {0};
    Buffer out = {0};
    name_outputs(&arena, request);
    ScriptOptions options = script_options(&request->assets, request->limits);
    Script *script = script_load(request->path, &options, NULL, NULL, &err);
    bool done = script && bake_script(request, script, &out, &err);
    if (script)
        script_free(script);
    arena_free(&arena);
    return done ? command_print(&out) : command_failed(&err);
}

static int run_bake(const Command *command, int argc, char **argv)
{
    Request request = {.error = 0.001, .limits = limits_default()};
    const Option options[] = {
        {"FILE", .help = "A model, for all its clips, or a script, for those of a character",
         .required = true, .text = &request.path},
        {"-o", "OUT", "The name of the files to write, OUT.exr and OUT.json", .required = true,
         .text = &request.out},
        {"--character", "NAME", "Which, if the script has several", .text = &request.character},
        {"--error", "METRES", "The most that a vertex may be off by (default: 0.001)",
         .number = &request.error, .least = 1e-6, .most = 1000},
        {"--rate", "HZ", "Evenly spaced frames instead, whatever the error",
         .number = &request.rate, .most = 10000},
        assets_option(&request.assets),
        limit_option(&request.limits),
        {0},
    };
    int status;
    if (options_parse(command, options, argc, argv, &status))
        status = bake(command, &request);
    free(request.assets.items);
    return status;
}

const Command bake_command = {"bake", "Play clips into a texture of matrices, for GPU skinning",
                              run_bake};
