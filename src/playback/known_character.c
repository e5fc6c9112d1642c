#include "playback/known_character.h"

#include "compiled/character_bytes.h"
#include "hair/hair.h"
#include "wire/hair_format.h"

/* Names need not differ, so one that is in its own place stays there. */
static bool find_all(const Names *names, const char *const *wanted, int count, int first,
                     int *found)
{
    for (int i = 0; i < count; i++) {
        bool is_in_place = i < names->count && strcmp(names->items[i], wanted[i]) == 0;
        int index = is_in_place ? i : names_find(names, wanted[i]);
        if (index < 0)
            return false;
        found[i] = first + index;
    }
    return true;
}

static bool match_rig(KnownCharacter *known, const DecodedRig *rig, Error *err)
{
    const Skeleton *skeleton = known->character->skeleton;
    known->joint_count = rig->joint_count;
    known->scalar_count = rig->morph_count + rig->curve_count;
    int *joints = ARENA_NEW(&known->arena, int, known->joint_count);
    int *scalars = ARENA_NEW(&known->arena, int, known->scalar_count);
    if (!find_all(&skeleton->joints, rig->joints, rig->joint_count, 0, joints) ||
        !find_all(&skeleton->morphs, rig->morphs, rig->morph_count, 0, scalars) ||
        !find_all(&skeleton->curves, rig->curves, rig->curve_count, skeleton->morphs.count,
                  scalars + rig->morph_count))
        return FAIL(err, "the compiled character lacks a joint, morph or curve of the frame's");
    bool *is_wanted = ARENA_NEW(&known->arena, bool, skeleton->joint_count);
    for (int i = 0; i < rig->joint_count; i++)
        is_wanted[joints[i]] = true;
    bool *groups = skeleton_groups_of(&known->arena, skeleton, is_wanted);
    groups[skeleton->group_count] = known->scalar_count > 0;
    known->groups = rig->joint_count == skeleton->joint_count ? NULL : groups;
    known->joints = joints;
    known->scalars = scalars;
    return true;
}

static HairShape shape_of(Arena *arena, const Hair *hair)
{
    HairShape shape = {ARENA_NEW(arena, uint8_t, hair->strand_count),
                       ARENA_NEW(arena, int32_t, HEAD_NEIGHBOURS * hair->strand_count)};
    for (int strand = 0; strand < hair->strand_count; strand++) {
        int nearest[HAIR_GUIDES];
        hair_find_nearest(hair, strand, hair->strand_count, nearest);
        for (int i = 0; i < HEAD_NEIGHBOURS; i++)
            shape.neighbours[HEAD_NEIGHBOURS * strand + i] = nearest[i];
        shape.counts[strand] = (uint8_t)hair->strands[strand].points;
    }
    return shape;
}

KnownCharacter *known_character_read(const DecodedRig *rig, Bytes bytes, Error *err)
{
    CompiledCharacter measured;
    compiled_character_measure(&measured, bytes);
    KnownCharacter *known = memory_new(sizeof *known);
    if (strcmp(measured.hash, rig->hash) == 0)
        known->character = compiled_character_read(&known->arena, bytes, err);
    else
        error_format(err, "the compiled character's hash is %s, and not %.40s", measured.hash,
                     rig->hash);
    if (!known->character || !match_rig(known, rig, err)) {
        error_prepend(err, "character '%.200s': ", rig->character);
        known_character_free(known);
        return NULL;
    }
    const Physics *physics = &known->character->physics[PHYSICS_COSMETIC];
    HairShape *hairs = ARENA_NEW(&known->arena, HairShape, physics->hair_names.count);
    for (int i = 0; i < physics->hair_names.count; i++)
        hairs[i] = shape_of(&known->arena, &physics->hairs[i]);
    known->hairs = hairs;
    return known;
}

void known_character_free(KnownCharacter *known)
{
    arena_free(&known->arena);
    free(known);
}

void known_character_pick(const KnownCharacter *known, const Row *pose, float *floats)
{
    for (int i = 0; i < known->joint_count; i++) {
        const float *lane = pose_lane(pose, known->joints[i], 0);
        for (int row = 0; row < GROUP_ROWS; row++)
            *floats++ = lane[row * LANES];
    }
    for (int i = 0; i < known->scalar_count; i++)
        *floats++ = pose_scalar(known->character->skeleton, pose, known->scalars[i]);
}
