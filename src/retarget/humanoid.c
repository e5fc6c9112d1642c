#include "retarget/humanoid.h"

typedef struct {
    const char *own, *vrm;
} BoneName;

/* clang-format off */
#define FINGER(side, own, vrm)                                                                     \
    {side "_" own "_proximal", side vrm "Proximal"},                                               \
    {side "_" own "_intermediate", side vrm "Intermediate"},                                       \
    {side "_" own "_distal", side vrm "Distal"}

#define SIDE(side)                                                                                 \
    {side "_eye", side "Eye"},                                                                     \
    {side "_upper_leg", side "UpperLeg"}, {side "_lower_leg", side "LowerLeg"},                    \
    {side "_foot", side "Foot"}, {side "_toes", side "Toes"},                                      \
    {side "_shoulder", side "Shoulder"}, {side "_upper_arm", side "UpperArm"},                     \
    {side "_lower_arm", side "LowerArm"}, {side "_hand", side "Hand"},                             \
    {side "_thumb_metacarpal", side "ThumbMetacarpal"},                                            \
    {side "_thumb_proximal", side "ThumbProximal"}, {side "_thumb_distal", side "ThumbDistal"},    \
    FINGER(side, "index", "Index"), FINGER(side, "middle", "Middle"),                              \
    FINGER(side, "ring", "Ring"), FINGER(side, "little", "Little")

static const BoneName NAMES[HUMAN_BONE_COUNT] = {
    {"hips", "hips"}, {"spine", "spine"}, {"chest", "chest"}, {"upper_chest", "upperChest"},
    {"neck", "neck"}, {"head", "head"}, {"jaw", "jaw"}, SIDE("left"), SIDE("right"),
};
/* clang-format on */

const char *human_bone_name(int bone)
{
    return NAMES[bone].own;
}

const char *human_bone_vrm_name(int bone)
{
    return NAMES[bone].vrm;
}

int human_bone_parent(int bone)
{
    int side = bone >= bone_on(SIDE_RIGHT, BONE_EYE), left = bone - side * BONES_PER_SIDE;
    if (left == BONE_EYE)
        return BONE_HEAD;
    if (left == BONE_UPPER_LEG)
        return BONE_HIPS;
    if (left == BONE_SHOULDER)
        return BONE_UPPER_CHEST;
    if (left >= BONE_FINGERS && (left - BONE_FINGERS) % FINGER_BONES == 0)
        return bone_on(side, BONE_HAND);
    return bone - 1;
}

int human_bone_opposite(int bone)
{
    if (bone < BONE_EYE)
        return bone;
    return bone < bone_on(SIDE_RIGHT, BONE_EYE) ? bone + BONES_PER_SIDE : bone - BONES_PER_SIDE;
}

HumanPart human_part(int part)
{
    static const HumanPart body[BODY_PART_COUNT] = {
        {"torso", BONE_HIPS, BONE_UPPER_CHEST},
        {"head", BONE_NECK, BONE_HEAD},
        {"left_arm", BONE_SHOULDER, BONE_HAND},
        {"right_arm", BONE_SHOULDER + BONES_PER_SIDE, BONE_HAND + BONES_PER_SIDE},
        {"left_leg", BONE_UPPER_LEG, BONE_TOES},
        {"right_leg", BONE_UPPER_LEG + BONES_PER_SIDE, BONE_TOES + BONES_PER_SIDE},
    };
    static const char *const fingers[2 * FINGERS] = {
        "left_thumb",  "left_index",  "left_middle",  "left_ring",  "left_little",
        "right_thumb", "right_index", "right_middle", "right_ring", "right_little",
    };
    if (part < BODY_PART_COUNT)
        return body[part];
    int finger = part - BODY_PART_COUNT, base = finger_bone(finger / FINGERS, finger % FINGERS, 0);
    return (HumanPart){fingers[finger], base, base + FINGER_BONES - 1};
}
