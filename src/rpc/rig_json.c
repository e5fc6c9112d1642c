#include "rpc/rig_json.h"

#include "base/json_write.h"
#include "rig/ik_target.h"
#include "world/attach.h"

static void write_attachment(Buffer *out, const Attachment *attachment, const Actor *parent)
{
    const Names *joints = &parent->character->skeleton->joints;
    json_open_object(out, "attached");
    json_text(out, "to", parent->name);
    json_text(out, "socket", attachment->joint < 0 ? NULL : joints->items[attachment->joint]);
    json_floats(out, "offset", attachment->offset.position.raw, 3);
    json_floats(out, "rotation", attachment->offset.rotation.raw, 4);
    json_close_object(out);
}

static void write_goal(Buffer *out, const char *name, const IkGoal *goal, Placement placement)
{
    json_open_object(out, name);
    json_float(out, "weight", goal->weight);
    if (goal->weight > 0)
        json_floats(out, "target", placement_apply(placement, goal->point).raw, 3);
    json_close_object(out);
}

void json_rig(Buffer *out, const Actor *actor)
{
    const Actor *parent = actor_parent(actor);
    if (parent)
        write_attachment(out, &actor->rig->attachment, parent);
    const StageList *rigging = &actor->character->rigging;
    int written = 0;
    for (int i = 0; i < rigging->stage_count; i++) {
        const PoseStage *stage = &rigging->stages[i];
        if (!stage->kind->starts_with_goal)
            continue;
        if (!written++)
            json_open_object(out, "ik");
        const void *state = (const char *)actor->rig->latched + stage->offset;
        write_goal(out, stage->name, state, actor->posed_at);
    }
    if (written)
        json_close_object(out);
}
