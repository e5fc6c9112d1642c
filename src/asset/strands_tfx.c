/* TressFX hair files, versions 3 and 4. */
#include <string.h>

#include "asset/strands.h"

/* Both versions start with the version, the strands and the points in each. */
enum { V3_BOTH_ENDS_FIXED = 16, V3_POINTS_OFFSET = 144, V4_POINTS_OFFSET = 12, MIN_SIZE = 148 };

/* Version 3 does not mark the points that are pinned; its simulation pins this many at an end. */
enum { V3_FIXED_POINTS = 2 };

typedef struct {
    uint32_t strands, points, offset, floats_per_point;
    bool both_ends_fixed;
} Header;

static uint32_t word_at(Bytes contents, size_t offset)
{
    uint32_t word;
    memcpy(&word, contents.data + offset, sizeof word);
    return word;
}

static bool read_header(Bytes contents, Header *header, Error *err)
{
    if (contents.size >= 7 && memcmp(contents.data, "version", 7) == 0)
        return FAIL(err, "is the text form of TressFX 2; only versions 3 and 4 are supported");
    if (contents.size < MIN_SIZE)
        return FAIL(err, "is too short for a TressFX header, at %zu bytes", contents.size);
    float version;
    memcpy(&version, contents.data, sizeof version);
    if (!(version >= 3 && version < 5))
        return FAIL(err, "is not TressFX 3 or 4: its version reads as %g", version);
    bool old = version < 4;
    *header = (Header){word_at(contents, 4), word_at(contents, 8),
                       word_at(contents, old ? V3_POINTS_OFFSET : V4_POINTS_OFFSET), old ? 3 : 4,
                       old && contents.data[V3_BOTH_ENDS_FIXED]};
    if (!header->strands || header->points < 2)
        return FAIL(err, "has %u strands of %u points; it needs one of two at least",
                    header->strands, header->points);
    size_t room = header->offset < MIN_SIZE || header->offset > contents.size
                      ? 0
                      : (contents.size - header->offset) / sizeof(float) / header->floats_per_point;
    return (uint64_t)header->strands * header->points <= room ||
           FAIL(err, "is cut short: %u strands of %u points do not fit from byte %u of %zu",
                header->strands, header->points, header->offset, contents.size);
}

static bool is_fixed(const Header *header, uint32_t point, float mobility)
{
    if (header->floats_per_point == 4)
        return mobility == 0;
    return point < V3_FIXED_POINTS ||
           (header->both_ends_fixed && point + V3_FIXED_POINTS >= header->points);
}

bool strands_read_tfx(Bytes contents, StrandList *strands, Error *err)
{
    Header header;
    if (!read_header(contents, &header, err))
        return false;
    const uint8_t *next = contents.data + header.offset;
    for (uint32_t strand = 0; strand < header.strands; strand++) {
        for (uint32_t point = 0; point < header.points; point++) {
            float v[4] = {0};
            memcpy(v, next, sizeof(float) * header.floats_per_point);
            next += sizeof(float) * header.floats_per_point;
            uint32_t flags =
                (point ? 0 : STRAND_ROOT) | (is_fixed(&header, point, v[3]) ? STRAND_FIXED : 0);
            if (!strands_add(strands, VEC3(v[0], v[1], v[2]), flags, err))
                return FAIL_IN(err, "strand %u: ", strand + 1);
        }
    }
    return true;
}
