/* `animd retarget`: writes a model as glTF, with clips retargeted from another body. */
#include "asset/model_file.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/retarget_options.h"
#include "derive/clip_fit.h"
#include "gltf/glb_copy.h"
#include "gltf/glb_text.h"
#include "gltf/glb_write.h"
#include "os/disk.h"
#include "os/file.h"
#include "os/log.h"

typedef struct {
    const char *source, *model, *output;
    TextList clips;
    FitSettings settings;
    bool no_meshes;
} Request;

/* Sets a flag for each of the source's clips. */
static bool choose_clips(Arena *arena, const Request *request, const Model *source, bool *chosen,
                         Error *err)
{
    if (source->animation_count == 0)
        return FAIL(err, "%.300s: has no clips; the file with the motion comes first",
                    request->source);
    const char **names = ARENA_NEW(arena, const char *, source->animation_count);
    for (int i = 0; i < source->animation_count; i++) {
        names[i] = source->animations[i].name ? source->animations[i].name : "";
        chosen[i] = request->clips.count == 0;
    }
    Names known = names_build(arena, names, source->animation_count);
    for (int i = 0; i < request->clips.count; i++) {
        int clip = names_require(&known, "clip", request->clips.items[i], err);
        if (clip < 0)
            return FAIL_IN(err, "%.300s: ", request->source);
        chosen[clip] = true;
    }
    return true;
}

static bool fit_clips(Arena *arena, const Request *request, const Model *source, const Model *model,
                      ModelAnimation *clips, int *count, Error *err)
{
    bool *chosen = ARENA_NEW(arena, bool, source->animation_count);
    bool done = choose_clips(arena, request, source, chosen, err);
    FitSettings settings = request->settings;
    const Hull *hulls = NULL;
    settings.unit = 1;
    settings.root_node = model->root_joint;
    settings.hulls = &hulls;
    ProgressBar progress = progress_start("Retargeting");
    for (int i = 0; done && i < source->animation_count; i++) {
        if (!chosen[i])
            continue;
        ModelAnimation *clip = &clips[(*count)++];
        *clip = source->animations[i];
        progress_show(&progress, (double)i / source->animation_count, clip->name);
        done =
            clip_fit(arena, model, source, &settings, clip, err) ||
            FAIL_IN(err,
                    "the clip '%.100s' does not fit: ", clip->name ? clip->name : request->source);
    }
    progress_end(&progress);
    return done;
}

static bool write_clips(Arena *arena, const Request *request, const Model *source,
                        const Model *model, Buffer *report, Error *err)
{
    ModelAnimation *clips = ARENA_NEW(arena, ModelAnimation, source->animation_count);
    int count = 0;
    if (!fit_clips(arena, request, source, model, clips, &count, err))
        return false;
    Buffer file = {0};
    if (request->no_meshes)
        glb_write(&file, model, clips, count);
    bool done = (request->no_meshes ||
                 glb_copy(&file, model,
                          &(GlbChanges){.animations = clips, .animation_count = count}, err)) &&
                (!path_has_ending(request->output, ".gltf") || glb_to_text(&file, err)) &&
                file_write(request->output, buffer_bytes(&file), err);
    buffer_add_format(report, "Wrote %s: %d clip%s, %zu bytes", request->output, count,
                      count == 1 ? "" : "s", file.size);
    buffer_free(&file);
    return done;
}

static int retarget(Arena *arena, const Request *request)
{
    Error err;
    Buffer report = {0};
    Model *source = model_load(WHOLE_DISK, request->source, &err);
    Model *model = source ? model_load(WHOLE_DISK, request->model, &err) : NULL;
    if (model && model_warn_of_left_out(source, &err))
        log_line(LOG_WARNING, "%s", err.message);
    bool done = model && output_spares_model(request->output, source, &err) &&
                output_spares_model(request->output, model, &err) &&
                write_clips(arena, request, source, model, &report, &err);
    model_free(source);
    model_free(model);
    if (done)
        return command_print(&report);
    buffer_free(&report);
    return command_failed(&err);
}

static int run_retarget(const Command *command, int argc, char **argv)
{
    Request request = {0};
    FitOptions given = {0};
    const Option options[] = {
        {"SOURCE", .help = "The clips: " MODEL_FILE_KINDS, .required = true,
         .text = &request.source},
        {"MODEL", .help = "The body that is to play them", .required = true,
         .text = &request.model},
        {"-o", "OUT", "The .glb or .gltf file to write", .required = true, .text = &request.output},
        {"--clip", "NAME", "Only this clip", .texts = &request.clips},
        {"--avatar", "NAME=JOINTS", "A bone, part or chain of MODEL, with commas between joints",
         .texts = &given.model_map},
        {"--source-avatar", "NAME=JOINTS", "The same for SOURCE", .texts = &given.source_map},
        {"--correction", "JOINT=X,Y,Z[@T]",
         "Turn it by degrees about the body's axes, at T seconds", .texts = &given.corrections},
        {"--mirror", .help = "Swap left and right", .flag = &request.settings.mirror},
        {"--no-ground", .help = "Do not hold the feet to the floor",
         .flag = &request.settings.floats},
        {"--no-meshes", .help = "Write only the skeleton and the clips",
         .flag = &request.no_meshes},
        {0},
    };
    Arena arena = {0};
    Error err;
    int status;
    if (options_parse(command, options, argc, argv, &status)) {
        if (!fit_options_read(&arena, &given, &request.settings, &err))
            status = command_misused(command, "%s", err.message);
        else if (!path_has_ending(request.output, ".glb") &&
                 !path_has_ending(request.output, ".gltf") &&
                 !path_has_ending(request.output, ".vrm"))
            status = command_misused(command, "it writes glTF, so end OUT with .glb or .gltf");
        else if (file_is_same(request.output, request.source) ||
                 file_is_same(request.output, request.model))
            status = command_misused(command, "OUT would replace a file that is being read");
        else
            status = retarget(&arena, &request);
    }
    free(request.clips.items);
    fit_options_free(&given);
    arena_free(&arena);
    return status;
}

const Command retarget_command = {
    "retarget", "Write a model as glTF, with the clips of another body", run_retarget};
