/* A VRM's springs, as scripts/animd/physics/springs.lua describes them. */
#include "load/native.h"
#include "script/fields.h"

static void push_on_node(lua_State *lua, int node, float radius)
{
    lua_newtable(lua);
    set_integer(lua, "node", node + 1);
    set_number(lua, "radius", MAX(radius, 0));
}

static void push_collider(lua_State *lua, const VrmCollider *collider)
{
    push_on_node(lua, collider->node, collider->radius);
    set_flag(lua, "inside", collider->inside);
    set_vector(lua, "offset", collider->offset);
    if (collider->shape != VRM_SPHERE)
        set_vector(lua, collider->shape == VRM_PLANE ? "normal" : "tail", collider->tail);
}

static void push_spring(lua_State *lua, const VrmSpring *spring)
{
    lua_newtable(lua);
    if (spring->center >= 0)
        set_integer(lua, "center", spring->center + 1);
    lua_newtable(lua);
    for (int i = 0; i < spring->joint_count; i++) {
        const VrmJoint *joint = &spring->joints[i];
        push_on_node(lua, joint->node, joint->radius);
        set_number(lua, "stiffness", MAX(joint->stiffness, 0));
        set_number(lua, "drag", CLAMP(joint->drag, 0, 1));
        set_vector(lua, "gravity", glms_vec3_scale(joint->gravity_direction, joint->gravity));
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "joints");
    lua_newtable(lua);
    for (int i = 0; i < spring->collider_count; i++) {
        lua_pushinteger(lua, spring->colliders[i] + 1);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "colliders");
}

int native_read_springs(lua_State *lua)
{
    const Vrm *vrm = loader_of(lua)->models.items[luaL_checkinteger(lua, 1)].model->vrm;
    lua_newtable(lua);
    set_flag(lua, "whole_trees", vrm && vrm->kind == VRM_AVATAR_0);
    lua_newtable(lua);
    for (int i = 0; vrm && i < vrm->spring_count; i++) {
        push_spring(lua, &vrm->springs[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "springs");
    lua_newtable(lua);
    for (int i = 0; vrm && i < vrm->collider_count; i++) {
        push_collider(lua, &vrm->colliders[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "colliders");
    return 1;
}
