#include "rpc/state_json.h"

#include "base/datum.h"
#include "base/json_write.h"

void json_names(Buffer *out, const char *key, const Names *names)
{
    json_open_array(out, key);
    for (int i = 0; i < names->count; i++)
        json_text(out, NULL, names->items[i]);
    json_close_array(out);
}

void json_param(Buffer *out, const char *key, ParamKind kind, const double *cells)
{
    if (kind == PARAM_VEC3)
        json_doubles(out, key, cells, 3);
    else if (kind == PARAM_BOOL || kind == PARAM_TRIGGER)
        json_bool(out, key, *cells != 0);
    else
        json_double(out, key, *cells);
}

void json_vars(Buffer *out, World *world, Actor *actor)
{
    world->scratch_datum.size = 0;
    world->script.save_vars(world->script.context, actor, &world->scratch_datum);
    datum_write_json(out, "vars", buffer_bytes(&world->scratch_datum));
}
