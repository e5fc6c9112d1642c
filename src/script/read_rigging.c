/* A character's pose stages, from the compiler's tables. */
#include "script/read_rigging.h"

#include <string.h>

static const struct {
    const char *kind;
    StageReader *read;
} readers[] = {
    {"visemes", read_visemes_stage}, {"morphs", read_morphs_stage},
    {"shape", read_shape_stage},     {"adjust", read_adjust_stage},
    {"feet", read_feet_stage},       {"reach", read_reach_stage},
    {"look_at", read_look_at_stage}, {NULL, NULL},
};

static void item_stage(const Reader *reader, void *item)
{
    PoseStage *stage = item;
    stage->name = read_string(reader, "name");
    stage->input_count = read_int(reader, "input_count");
    stage_init_groups(reader->arena, reader->skeleton, stage);
    const char *kind = read_string(reader, "kind");
    for (int i = 0; readers[i].kind; i++) {
        if (strcmp(readers[i].kind, kind) == 0)
            readers[i].read(reader, stage);
    }
}

void read_rigging(const Reader *reader, Character *character)
{
    int count;
    PoseStage *stages = READ_LIST(reader, "stages", PoseStage, item_stage, &count);
    character->rigging = rigging_prepare(stages, count);
    character->stage_inputs = READ_LIST(reader, "stage_inputs", Value, item_value, NULL);
}
