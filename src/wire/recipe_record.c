#include "wire/recipe_record.h"

void coded_ops_clear(CodedOps *ops)
{
    while (ops->count)
        coded_pose_release(ops->items[--ops->count].pose);
}

void coded_origin_release(CodedOrigin *origin)
{
    if (!origin || --origin->references)
        return;
    for (int side = 0; side < ORIGIN_SIDES; side++) {
        coded_ops_clear(&origin->sides[side]);
        free(origin->sides[side].items);
    }
    free(origin);
}

void coded_pose_release(CodedPose *pose)
{
    if (!pose || --pose->references)
        return;
    coded_origin_release(pose->origin);
    free(pose->elements.items);
    free(pose->rows);
    free(pose);
}

void recipe_record_free(RecipeRecord *record)
{
    coded_ops_clear(&record->ops);
    free(record->ops.items);
    free(record->numbers.items);
    free(record->commands.items);
    *record = (RecipeRecord){0};
}

void recipe_record_copy(RecipeRecord *to, const RecipeRecord *from)
{
    for (int i = 0; i < from->ops.count; i++) {
        if (from->ops.items[i].pose)
            from->ops.items[i].pose->references++;
    }
    coded_ops_clear(&to->ops);
    LIST_COPY(to->ops, from->ops);
    LIST_COPY(to->numbers, from->numbers);
    LIST_COPY(to->commands, from->commands);
    to->level = from->level;
    to->gap = from->gap;
    to->parent = from->parent;
    to->joint = from->joint;
}

void record_drop_origins(const RecipeRecord *record)
{
    for (int i = 0; i < record->ops.count; i++) {
        CodedPose *pose = record->ops.items[i].pose;
        if (pose && pose->rows && pose->depth) {
            coded_origin_release(pose->origin);
            pose->origin = NULL;
        }
    }
}

void counter_rescale(Counter *counter, int shift, double stretch)
{
    counter->count = value_count((double)counter->count, shift);
    counter->velocity = value_count((double)counter->velocity * stretch, shift);
}

Placement record_placement(const RecipeRecord *record)
{
    const Counter *numbers = record->numbers.items;
    Placement placement;
    double projected[3], squares = 0;
    for (int i = 0; i < 3; i++) {
        placement.position.raw[i] =
            (float)count_value(numbers[NUMBER_POSITION + i].count, record->level + POSITION_SHIFT);
        projected[i] =
            count_value(numbers[NUMBER_ROTATION + i].count, record->level + ROTATION_SHIFT);
        squares += projected[i] * projected[i];
    }
    double factor = 2 / (1 + squares);
    for (int i = 0; i < 3; i++)
        placement.rotation.raw[i] = (float)(projected[i] * factor);
    placement.rotation.w = (float)(factor - 1);
    return placement;
}

void record_root_motion(const RecipeRecord *record, double root_motion[3])
{
    for (int i = 0; i < 3; i++)
        root_motion[i] = count_value(record->numbers.items[NUMBER_ROOT_MOTION + i].count,
                                     record->level + (i < 2 ? POSITION_SHIFT : YAW_SHIFT));
}
