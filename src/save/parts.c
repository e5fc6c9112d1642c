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

uint32_t layout_hash_number(uint32_t hash, int32_t number)
{
    return checksum_crc32(hash, &number, sizeof number);
}

uint32_t layout_hash_string(uint32_t hash, const char *text)
{
    return checksum_crc32(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

uint32_t layout_hash_names(uint32_t hash, const Names *names)
{
    for (int i = 0; i < names->count; i++)
        hash = layout_hash_string(hash, names->items[i]);
    return layout_hash_number(hash, names->count);
}

bool layout_hash_matches(Fields node, uint32_t hash)
{
    return get_integer(node, "shape", 0, UINT32_MAX) == hash;
}
