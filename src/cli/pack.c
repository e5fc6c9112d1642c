/* `animd pack`: compresses a model's clips within an error bound. */
#include "pack/pack.h"

#include <string.h>

#include "asset/model_file.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/model_option.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "math/exact.h"
#include "model/model_tree.h"
#include "os/disk.h"
#include "os/log.h"

typedef struct {
    const char *path, *out, *meshes_path;
    double error, scale;
    bool one_file, no_splines, json;
} Request;

static ClipReport total_of(const Model *model, const Pack *pack)
{
    ClipReport total = {0};
    for (const ClipReport *clip = pack->clips; clip < pack->clips + model->animation_count; clip++)
        total = (ClipReport){total.size + clip->size,
                             total.memory + clip->memory,
                             total.frame_count + clip->frame_count,
                             {MAX(total.worst.distance, clip->worst.distance),
                              MAX(total.worst.turn, clip->worst.turn),
                              MAX(total.worst.scalar, clip->worst.scalar)}};
    return total;
}

static float degrees_of(ClipReport report)
{
    return (float)(report.worst.turn * 180 / PI);
}

static void write_figures(Buffer *out, ClipReport report)
{
    json_integer(out, "frames", report.frame_count);
    json_integer(out, "bytes", (int64_t)report.size);
    json_integer(out, "memory", (int64_t)report.memory);
    json_float(out, "error", report.worst.distance);
    json_float(out, "degrees", degrees_of(report));
    json_float(out, "morph_error", report.worst.scalar);
}

static void write_json(Buffer *out, const Request *request, const Model *model, const Pack *pack)
{
    ClipReport total = total_of(model, pack);
    total.size = pack->file.size;
    json_open_object(out, NULL);
    json_text(out, "file", request->out);
    json_text(out, "meshes", pack->meshes.size ? request->meshes_path : NULL);
    write_figures(out, total);
    json_open_array(out, "clips");
    for (int i = 0; i < model->animation_count; i++) {
        json_open_object(out, NULL);
        json_text(out, "name", model->animations[i].name);
        write_figures(out, pack->clips[i]);
        json_close_object(out);
    }
    json_close_array(out);
    json_close_object(out);
}

static void add_row(Buffer *out, ClipReport report, const char *name)
{
    buffer_add_format(out, "%7d %9zu %10zu %9.3f %8.3f  ", report.frame_count, report.size,
                      report.memory, 1000 * report.worst.distance, degrees_of(report));
    text_add_printable(out, name ? name : "(no name)");
    buffer_add_byte(out, '\n');
}

static void write_text(Buffer *out, const Request *request, const Model *model, const Pack *pack)
{
    buffer_add_text(out, " Frames     Bytes  In memory  Error mm  Degrees  Clip\n");
    for (int i = 0; i < model->animation_count; i++)
        add_row(out, pack->clips[i], model->animations[i].name);
    add_row(out, total_of(model, pack), "(all)");
    buffer_add_format(out, "\nWrote %s: %zu bytes", request->out, pack->file.size);
    if (pack->meshes.size)
        buffer_add_format(out, "\nWrote %s: %zu bytes of meshes and images", request->meshes_path,
                          pack->meshes.size);
}

static bool pack_and_report(const Request *request, const Model *model, Buffer *out, Error *err)
{
    if (!output_spares_model(request->out, model, err) ||
        (!request->one_file && !output_spares_model(request->meshes_path, model, err)))
        return false;
    /* A scene without a skin may well be that wide. */
    bool has_skin = model->root_joint >= 0 && model->nodes[model->root_joint].is_skin_joint;
    if (has_skin && request->scale == 1 && model_span(model) > MAX_LIKELY_SPAN)
        log_line(LOG_WARNING,
                 "%.300s: its skeleton spans %.0f m; if it is in centimetres, give --scale 0.01, "
                 "or the pack is a hundred times finer than it need be",
                 request->path, model_span(model));
    Error warning;
    if (model_warn_of_left_out(model, &warning))
        log_line(LOG_WARNING, "%s", warning.message);
    ProgressBar progress = progress_start("Packing");
    PackOptions options = {
        (float)request->error, (float)request->scale,
        !request->no_splines,  request->one_file ? NULL : path_name(request->meshes_path),
        progress_report,       &progress};
    Pack pack;
    bool done = pack_model(model, &options, &pack, err);
    progress_end(&progress);
    if (!done)
        return false;
    done = output_write_pair(request->out, buffer_bytes(&pack.file), request->meshes_path,
                             buffer_bytes(&pack.meshes), err);
    if (done)
        (request->json ? write_json : write_text)(out, request, model, &pack);
    pack_free(&pack);
    return done;
}

static int run_pack(const Command *command, int argc, char **argv)
{
    Request request = {.error = 0.001, .scale = 1};
    const Option options[] = {
        model_option(&request.path),
        {"-o", "OUT", "The pack to write, such as hero.pack", .required = true,
         .text = &request.out},
        {"--error", "METRES", "The most that a point 3 cm from a joint may move (default: 0.001)",
         .number = &request.error, .least = 1e-9, .most = 1000},
        {"--scale", "METRES", "The length of the file's unit, as in a character (default: 1)",
         .number = &request.scale, .least = 1e-6, .most = 1e6},
        {"--one-file", .help = "Keep meshes and images in OUT, not in OUT.bin beside it",
         .flag = &request.one_file},
        {"--no-splines", .help = "Store every frame, and fit no B-splines",
         .flag = &request.no_splines},
        {"--json", .help = "Print the result as JSON", .flag = &request.json},
        {0},
    };
    int status;
    if (!options_parse(command, options, argc, argv, &status))
        return status;

    Error err;
    Arena arena = {0};
    Buffer out = {0};
    request.meshes_path = arena_format(&arena, "%s.bin", request.out);
    Model *model = model_load(WHOLE_DISK, request.path, &err);
    bool done = model && pack_and_report(&request, model, &out, &err);
    model_free(model);
    arena_free(&arena);
    return done ? command_print(&out) : command_failed(&err);
}

const Command pack_command = {"pack", "Compress a model's clips, within an error that you set",
                              run_pack};
