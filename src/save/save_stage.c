/* What pose stages have latched. Each kind names the members of its own state. */
#include <string.h>

#include "save/parts.h"

/* For the kinds that latch their inputs as they are. */
static const StateField INPUTS[] = {{.key = "inputs"}, {0}};

static const StateField *fields_of(const PoseStage *stage)
{
    return stage->kind->latch ? stage->kind->fields : INPUTS;
}

static int item_count(const PoseStage *stage)
{
    const StateItems *items = &stage->kind->items;
    return items->size ? (int)((stage->state_size - items->offset) / items->size) : 0;
}

static size_t item_offset(const PoseStage *stage, int item)
{
    return stage->kind->items.offset + stage->kind->items.size * (size_t)item;
}

/* Of the struct that starts `base` bytes into the stage's state. */
static SavedMember member_for(const StateField *field, const PoseStage *stage, size_t base)
{
    size_t size = field->size ? field->size : stage->state_size - base - field->offset;
    return (SavedMember){field->key, stage->offset + base + field->offset, AS_FLOAT,
                         (int)(size / sizeof(float)), 0};
}

/* How many legs, visemes or inputs it has, which a new member of its struct does not change. */
static uint32_t stage_layout_hash(const PoseStage *stage)
{
    return layout_hash_number(layout_hash_string(0, stage->kind->name), stage->input_count);
}

static void put_fields(Buffer *out, const StateField *fields, const PoseStage *stage, size_t base,
                       StridedArray latched)
{
    for (; fields->key; fields++) {
        SavedMember member = member_for(fields, stage, base);
        put_member(out, &member, latched);
    }
}

static void put_stage(Buffer *out, const PoseStage *stage, StridedArray latched)
{
    size_t opened = node_open(out, stage->name);
    put_integer(out, "shape", stage_layout_hash(stage));
    put_fields(out, fields_of(stage), stage, 0, latched);
    for (int i = 0; i < item_count(stage); i++) {
        size_t item = node_open(out, "item");
        put_fields(out, stage->kind->items.fields, stage, item_offset(stage, i), latched);
        node_close(out, item);
    }
    node_close(out, opened);
}

void stages_put(Buffer *out, const StageList *rigging, StridedArray latched)
{
    if (!rigging->stage_count)
        return;
    size_t opened = node_open(out, "stages");
    for (int i = 0; i < rigging->stage_count; i++)
        put_stage(out, &rigging->stages[i], latched);
    node_close(out, opened);
}

static void get_fields(Fields node, const StateField *fields, const PoseStage *stage, size_t base,
                       StridedArray latched)
{
    for (; fields->key; fields++) {
        SavedMember member = member_for(fields, stage, base);
        get_member(node, &member, latched);
    }
}

static void get_stage(Fields node, const PoseStage *stage, StridedArray latched)
{
    get_fields(node, fields_of(stage), stage, 0, latched);
    Fields item;
    for (int i = 0; i < item_count(stage) && node_next(&node, "item", &item, NULL); i++)
        get_fields(item, stage->kind->items.fields, stage, item_offset(stage, i), latched);
}

/* One part may make several stages of its name, so this counts those that are like it. */
static bool find_stage(Fields all, const StageList *rigging, int index, Fields *found)
{
    const PoseStage *stage = &rigging->stages[index];
    int earlier = 0;
    for (int i = 0; i < index; i++)
        earlier += strcmp(rigging->stages[i].name, stage->name) == 0 &&
                   stage_layout_hash(&rigging->stages[i]) == stage_layout_hash(stage);
    while (node_next(&all, stage->name, found, NULL)) {
        if (layout_hash_matches(*found, stage_layout_hash(stage)) && !earlier--)
            return true;
    }
    return false;
}

bool stages_get(Fields node, const StageList *rigging, StridedArray latched)
{
    bool fits = true;
    Fields all = get_node(node, "stages"), saved;
    for (int i = 0; i < rigging->stage_count; i++) {
        if (find_stage(all, rigging, i, &saved))
            get_stage(saved, &rigging->stages[i], latched);
        else if (rigging->stages[i].state_size)
            fits = false;
    }
    return fits;
}
