/* The shape of a collider, hitbox or weapon, and the points that things are fixed to. */
#include <string.h>

#include "script/reader.h"

static int read_frame(const Reader *reader)
{
    int node = read_int(reader, "frame");
    return node < 0 ? node : reader->joint_of_node[node];
}

static void read_values_into(const Reader *reader, const char *key, Value *values, int count)
{
    memcpy(values, READ_LIST(reader, key, Value, item_value, NULL), sizeof(Value) * (size_t)count);
}

static Anchor read_anchor(const Reader *reader, const char *key)
{
    lua_getfield(reader->lua, -1, key);
    Anchor anchor = {.frame = read_frame(reader)};
    read_values_into(reader, "offset", anchor.offset, 3);
    lua_pop(reader->lua, 1);
    return anchor;
}

void item_shape(const Reader *reader, void *item)
{
    static const char *const shapes[] = {"sphere", "capsule", "box", "plane", NULL};
    Collider *collider = item;
    *collider = (Collider){.shape = read_choice(reader, "shape", shapes),
                           .inside = read_flag(reader, "inside"),
                           .at = read_anchor(reader, "at"),
                           .to = read_anchor(reader, "to"),
                           .radius = read_value(reader, "radius"),
                           .friction = read_value(reader, "friction")};
    int count;
    const Vec3 *axes = READ_LIST(reader, "axes", Vec3, item_vec3, &count);
    memcpy(collider->axes, axes, sizeof(Vec3) * (size_t)count);
    read_values_into(reader, "size", collider->size, 3);
}
