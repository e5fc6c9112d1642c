#include "cli/inspect_avatar.h"

#include "base/json_write.h"
#include "base/text.h"
#include "derive/model_avatar.h"
#include "math/rotations.h"

static Vec3 forward_of(const Avatar *avatar)
{
    Vec3 forward = quat_rotate(avatar->facing, VEC3(0, 0, 1));
    for (int axis = 0; axis < 3; axis++)
        forward.raw[axis] = roundf(forward.raw[axis] * 1000) / 1000 + 0.0f;
    return forward;
}

static void write_json(Buffer *out, const Avatar *avatar)
{
    const char *const *names = avatar->skeleton->joints.items;
    json_open_object(out, "avatar");
    json_bool(out, "humanoid", avatar_is_humanoid(avatar));
    json_floats(out, "forward", forward_of(avatar).raw, 3);
    json_open_object(out, "parts");
    for (const AvatarChain *chain = avatar->chains; chain < avatar->chains + avatar->chain_count;
         chain++) {
        if (chain->count == 0)
            continue;
        json_open_array(out, chain->name);
        for (int i = 0; i < chain->count; i++)
            json_text(out, NULL, names[chain->joints[i]]);
        json_close_array(out);
    }
    json_close_object(out);
    json_open_object(out, "bones");
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar->bones[bone] >= 0)
            json_text(out, human_bone_name(bone), names[avatar->bones[bone]]);
    }
    json_close_object(out);
    json_open_object(out, "unmapped");
    for (int i = 0; i < avatar->gap_count; i++)
        json_text(out, avatar->gaps[i].name, avatar->gaps[i].reason);
    json_close_object(out);
    json_close_object(out);
}

static void list_chain(Buffer *out, const Avatar *avatar, const AvatarChain *chain)
{
    buffer_add_format(out, "\n  %-13s", chain->name);
    for (int i = 0; i < chain->count; i++) {
        buffer_add_text(out, i ? " > " : " ");
        text_add_printable(out, avatar->skeleton->joints.items[chain->joints[i]]);
    }
}

static void write_text(Buffer *out, const Avatar *avatar)
{
    Vec3 forward = forward_of(avatar);
    if (avatar_is_humanoid(avatar))
        buffer_add_format(out, "\n\nAvatar: a humanoid that faces (%g, %g, %g)", forward.x,
                          forward.y, forward.z);
    else
        buffer_add_text(out, "\n\nAvatar: not a whole humanoid");
    for (int i = 0; i < avatar->chain_count; i++) {
        if (avatar->chains[i].count > 0)
            list_chain(out, avatar, &avatar->chains[i]);
    }
    for (int i = 0; i < avatar->gap_count; i++) {
        buffer_add_format(out, "\n  could not map %s: ", avatar->gaps[i].name);
        text_add_printable(out, avatar->gaps[i].reason);
    }
}

static void inspect(Buffer *out, const Model *model, void (*write)(Buffer *, const Avatar *))
{
    Arena arena = {0};
    Error err;
    const Avatar *avatar = model_avatar(&arena, model, (AvatarEntries){0}, &err);
    if (avatar)
        write(out, avatar);
    arena_free(&arena);
}

void inspect_avatar_json(Buffer *out, const Model *model)
{
    inspect(out, model, write_json);
}

void inspect_avatar_text(Buffer *out, const Model *model)
{
    inspect(out, model, write_text);
}
