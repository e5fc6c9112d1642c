#include "save/parts.h"

#include <string.h>

#include "base/checksum.h"

static const SavedMember PLACEMENT[] = {
    MEMBER("position", Placement, position, AS_FLOAT, 3, 0),
    MEMBER("rotation", Placement, rotation, AS_FLOAT, 4, 0),
    {0},
};

void placement_put(Buffer *out, const char *key, StridedArray placements)
{
    size_t opened = node_open(out, key);
    put_members(out, PLACEMENT, placements);
    node_close(out, opened);
}

void placement_get(Fields node, const char *key, StridedArray placements)
{
    get_members(get_node(node, key), PLACEMENT, placements);
}

uint32_t shape_add_number(uint32_t shape, int32_t number)
{
    return checksum_crc32(shape, &number, sizeof number);
}

uint32_t shape_add_text(uint32_t shape, const char *text)
{
    return checksum_crc32(shape, text ? text : "", text ? strlen(text) + 1 : 1);
}

uint32_t shape_add_names(uint32_t shape, const Names *names)
{
    for (int i = 0; i < names->count; i++)
        shape = shape_add_text(shape, names->items[i]);
    return shape_add_number(shape, names->count);
}

bool shape_fits(Fields node, uint32_t shape)
{
    return get_integer(node, "shape", 0, UINT32_MAX) == shape;
}
