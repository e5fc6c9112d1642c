/* Frames of recipes, under the script that FUZZ_WORLD names. All that decodes is evaluated. */
#include "fuzz.h"
#include "os/disk.h"
#include "session/session.h"
#include "wire/framing.h"
#include "wire/recipe_timeline.h"

static Arena scratch;

static const WorldDefinition *definition(void)
{
    static SessionSettings settings;
    static Session *session;
    if (!session) {
        settings = (SessionSettings){workers_serial(&scratch), .script.limits = small_limits(),
                                     .script.files = &disk_source};
        CompiledScript script = compiled_script_load("main", getenv("FUZZ_WORLD"), &settings);
        session = session_start("main", "", &settings, &script);
    }
    return session->world->definition;
}

static void evaluate(RecipeTimeline *timeline, const Decoder *decoder)
{
    const WorldDefinition *world = definition();
    for (int i = 0; i < decoder->rigs.count; i++) {
        const DecodedRig *rig = &decoder->rigs.items[i];
        int character = MAX(names_find(&world->character_names, rig->character), 0);
        recipe_timeline_define(timeline, rig->hash, &world->characters[character]);
    }
    ArenaMark mark = arena_mark(&scratch);
    for (int i = 0; i < 2 * decoder->actors.count; i++) {
        RecipeSample sample;
        if (recipe_timeline_sample(timeline, decoder->actors.items[i / 2].id, 0,
                                   (double)decoder->header.tick - 0.6 * (i % 2), &sample,
                                   &scratch) == SAMPLE_FOUND)
            pose_evaluate(&sample.inputs, NULL, &scratch);
        arena_rewind(&scratch, mark);
    }
}

static void fuzz(Bytes input)
{
    Decoder decoder = {0};
    RecipeTimeline *timeline = recipe_timeline_new(&pose_kernels_scalar, 0.2);
    size_t scanned = 0;
    for (Bytes message; framing_take(&input, &scanned, 1 << 20, &message) == FRAMING_BINARY;) {
        /* A copy of its own, so that reading past it is caught. */
        Bytes copy = {memcpy(memory_resize(NULL, message.size), message.data, message.size),
                      message.size};
        if (decoder_read(&decoder, copy, &(Error){0}) &&
            decoder.header.encoding == ENCODING_RECIPE) {
            recipe_timeline_add(timeline, &decoder);
            evaluate(timeline, &decoder);
        }
        free((void *)copy.data);
    }
    recipe_timeline_free(timeline);
    decoder_free(&decoder);
}
