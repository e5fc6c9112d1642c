#include "load/settings.h"

#include <assert.h>

#include "hair/hair.h"

void set_name_list(lua_State *lua, const char *key, const char *const *names)
{
    lua_newtable(lua);
    for (int i = 0; names[i]; i++) {
        lua_pushstring(lua, names[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, key);
}

void export_stage_names(lua_State *lua)
{
    lua_newtable(lua);
    for (int i = 0; stage_part_name(i); i++) {
        lua_pushstring(lua, stage_part_name(i));
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "stage_parts");
}

/* What scripts call them. The compiler takes its order from these. */
static const char *const BODY_SETTINGS[SETTING_COUNT + 1] = {
    [SETTING_STIFFNESS] = "stiffness", [SETTING_DAMPING] = "damping",
    [SETTING_GRAVITY] = "gravity",     [SETTING_WIND] = "wind",
    [SETTING_LIFT] = "lift",           [SETTING_RADIUS] = "radius",
    [SETTING_MASS] = "mass",           [SETTING_STRETCH] = "stretch",
    [SETTING_BENDING] = "bending",     [SETTING_STRUCTURE] = "structure",
    [SETTING_SHEAR] = "shear",         [SETTING_TETHER] = "tether",
    [SETTING_CONE] = "cone",           [SETTING_WEIGHT] = "weight",
    [SETTING_INERTIA] = "inertia",     [SETTING_PIN_WEIGHT] = "pin_weight",
};

static const char *const HAIR_SETTINGS[HAIR_SETTING_COUNT + 1] = {
    [HAIR_STIFFNESS] = "stiffness", [HAIR_BENDING] = "bending", [HAIR_DAMPING] = "damping",
    [HAIR_GRAVITY] = "gravity",     [HAIR_WIND] = "wind",       [HAIR_RADIUS] = "radius",
    [HAIR_WEIGHT] = "weight",       [HAIR_FADE] = "falloff",    [HAIR_INERTIA] = "inertia",
    [HAIR_DETAIL] = "detail",
};

/* The order of the enum is also the default order of solving. */
static const char *const CONSTRAINTS[CONSTRAINT_COUNT + 1] = {
    [CONSTRAINT_SHAPE] = "shape",     [CONSTRAINT_LINKS] = "links",
    [CONSTRAINT_TETHER] = "tether",   [CONSTRAINT_LIMITS] = "limits",
    [CONSTRAINT_COLLIDE] = "collide", [CONSTRAINT_LENGTH] = "length",
};

static void export_names(lua_State *lua, const char *key, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        assert(names[i] && "each member of the enum needs a name");
    set_name_list(lua, key, names);
}

void export_physics_names(lua_State *lua)
{
    export_names(lua, "body_settings", BODY_SETTINGS, SETTING_COUNT);
    export_names(lua, "hair_settings", HAIR_SETTINGS, HAIR_SETTING_COUNT);
    export_names(lua, "body_constraints", CONSTRAINTS, CONSTRAINT_COUNT);
}
