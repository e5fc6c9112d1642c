/* The stages that write morph weights, from the compiler's tables. */
#include "compiled/read_parts.h"
#include "rig/morphs.h"

/* The field `curve`, which counts curves, as a scalar. -1 stays so. */
static int read_curve(const TableReader *reader, int least)
{
    int curve = read_index(reader, "curve", least, reader->skeleton->curves.count);
    return curve < 0 ? -1 : reader->skeleton->morphs.count + curve;
}

static void item_driver(const TableReader *reader, void *item)
{
    MorphDriver *driver = item;
    *driver = (MorphDriver){.writes = read_flag(reader, "writes"),
                            .additive = read_flag(reader, "additive"),
                            .curve = read_curve(reader, -1),
                            .joint = read_node(reader, "node", -1),
                            .axis = read_vec3(reader, "axis"),
                            .from = read_radians(reader, "from"),
                            .to = read_radians(reader, "to"),
                            .min = (float)read_number(reader, "min"),
                            .max = (float)read_number(reader, "max")};
    driver->morphs =
        read_indexes(reader, "morphs", 0, reader->skeleton->morphs.count, &driver->morph_count);
}

static void item_bind(const TableReader *reader, void *item)
{
    *(ExpressionBind *)item =
        (ExpressionBind){read_index(reader, "morph", 0, reader->skeleton->morphs.count),
                         (float)read_number(reader, "weight")};
}

static void item_expression(const TableReader *reader, void *item)
{
    static const char *const groups[] = {"blink", "look_at", "mouth", "none", NULL};
    static const char *const overrides[] = {"none", "block", "blend", NULL};
    Expression *expression = item;
    *expression = (Expression){.curve = read_curve(reader, 0),
                               .binary = read_flag(reader, "binary"),
                               .group = read_choice(reader, "group", groups)};
    for (int group = 0; group < FACE_GROUPS; group++)
        expression->overrides[group] = read_choice(reader, groups[group], overrides);
    expression->binds =
        READ_LIST(reader, "binds", ExpressionBind, item_bind, &expression->bind_count);
}

void read_morphs_stage(const TableReader *reader, PoseStage *stage)
{
    Morphing *part = ARENA_NEW(reader->arena, Morphing, 1);
    part->drivers = READ_LIST(reader, "drivers", MorphDriver, item_driver, &part->driver_count);
    part->expressions =
        READ_LIST(reader, "expressions", Expression, item_expression, &part->expression_count);
    table_require(reader, stage->input_count == part->driver_count + part->expression_count,
                  "input_count");
    stage->kind = &morphs_stage;
    stage->part = part;
    stage_write_scalars(reader->skeleton, stage);
    for (int i = 0; i < part->driver_count; i++) {
        if (part->drivers[i].joint >= 0)
            stage_read_joint(reader->skeleton, stage, part->drivers[i].joint);
    }
}

static void item_viseme(const TableReader *reader, void *item)
{
    *(int *)item = read_curve(reader, 0);
}

void read_visemes_stage(const TableReader *reader, PoseStage *stage)
{
    Visemes *part = ARENA_NEW(reader->arena, Visemes, 1);
    part->curves = READ_LIST(reader, "visemes", int, item_viseme, &part->count);
    stage->kind = &visemes_stage;
    stage->part = part;
    stage->state_size = visemes_state_size(part);
    stage_write_scalars(reader->skeleton, stage);
}
