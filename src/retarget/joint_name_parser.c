#include "retarget/joint_name_parser.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_NAME_LENGTH = 255 };

typedef struct {
    const char *words; /* each between spaces */
    JointRole role;
} Meaning;

/* The first row that fits is taken, so "LeftHandIndex1" is a finger and "forearm" no mere arm. */
static const Meaning MEANINGS[] = {
    {" thumb ", ROLE_THUMB},
    {" palm carpal metacarpal inhand ", ROLE_PALM},
    {" pinky pinkie little ", ROLE_THUMB + 4},
    {" ring ", ROLE_THUMB + 3},
    {" middle mid ", ROLE_THUMB + 2},
    {" index ", ROLE_THUMB + 1},
    {" finger fingers ", ROLE_PALM},
    {" toe toes ball toebase ", ROLE_TOES},
    {" foot ankle ", ROLE_FOOT},
    {" lowerleg lowleg loleg leglower shin calf knee tibia ", ROLE_LOWER_LEG},
    {" upperleg upleg legupper thigh femur ", ROLE_UPPER_LEG},
    {" leg ", ROLE_LEG},
    {" hand ", ROLE_HAND},
    {" wrist ", ROLE_WRIST},
    {" lowerarm lowarm loarm armlower forearm elbow radius ", ROLE_LOWER_ARM},
    {" upperarm uparm armupper humerus bicep shldr ", ROLE_UPPER_ARM},
    {" clavicle collar scapula ", ROLE_COLLAR},
    {" shoulder ", ROLE_SHOULDER},
    {" arm ", ROLE_ARM},
    {" eye ", ROLE_EYE},
    {" jaw ", ROLE_JAW},
    {" head skull ", ROLE_HEAD},
    {" neck lowerneck upperneck ", ROLE_NECK},
    {" hip hips pelvis hipjoint ", ROLE_PELVIS},
    {" spine chest upperchest torso abdomen waist thorax lowerback upperback ", ROLE_SPINE},
};

static const char HELPER_WORDS[] =
    " ik fk pole target ctrl control mch tweak twist roll end nub top tip site endsite slot"
    " handslot socket weapon prop attach lid brow lash corrective heel pad armor armour ";

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return (c >= 'a' && c <= 'z') || (unsigned char)c >= 0x80;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* "LHipJoint2" is "l hip joint 2". */
static bool starts_word(const char *at)
{
    if (is_digit(at[0]) || is_digit(at[-1]))
        return is_digit(at[0]) != is_digit(at[-1]);
    return is_upper(at[0]) && (is_lower(at[-1]) || is_lower(at[1]));
}

/* Writes the words in lower case, each between spaces. */
static void split_words(const char *name, char *words)
{
    const char *prefix_end = strrchr(name, ':');
    name = prefix_end ? prefix_end + 1 : name;
    *words++ = ' ';
    for (int i = 0; name[i] && i < MAX_NAME_LENGTH; i++) {
        bool in_word = is_upper(name[i]) || is_lower(name[i]) || is_digit(name[i]);
        if (words[-1] != ' ' && (!in_word || starts_word(name + i)))
            *words++ = ' ';
        if (in_word)
            *words++ = is_upper(name[i]) ? (char)(name[i] - 'A' + 'a') : name[i];
    }
    if (words[-1] != ' ')
        *words++ = ' ';
    *words = 0;
}

/* Whether `list` has the word that starts at `word`, alone or run together with the next. */
static bool lists_word(const char *list, const char *word)
{
    char padded[MAX_NAME_LENGTH + 3] = " ";
    size_t length = 1;
    for (int taken = 0; taken < 2 && *word; taken++) {
        size_t size = strcspn(word, " ");
        memcpy(padded + length, word, size);
        length += size;
        memcpy(padded + length, " ", 2);
        if (strstr(list, padded))
            return true;
        word += size + 1;
    }
    return false;
}

static char *next_word(const char *word)
{
    return strchr(word, ' ') + 1;
}

static bool has_any(const char *words, const char *list)
{
    for (const char *word = words + 1; *word; word = next_word(word)) {
        if (lists_word(list, word))
            return true;
    }
    return false;
}

static bool is_anatomy(const char *word)
{
    for (int i = 0; i < COUNT_OF(MEANINGS); i++) {
        if (lists_word(MEANINGS[i].words, word))
            return true;
    }
    return false;
}

/* Takes the side out: a word of its own, or the start of one, as in "lhand" and "lefthand". */
static BodySide take_side(char *words)
{
    static const char *const marks[] = {"left", "right", "l", "r"};
    for (int mark = 0; mark < COUNT_OF(marks); mark++) {
        size_t size = strlen(marks[mark]);
        for (char *word = words + 1; *word; word = next_word(word)) {
            if (strncmp(word, marks[mark], size) != 0)
                continue;
            bool alone = word[size] == ' ';
            if (alone || size > 1 || is_anatomy(word + size)) {
                memmove(word, word + size + alone, strlen(word + size + alone) + 1);
                return mark % 2 ? SIDE_RIGHT : SIDE_LEFT;
            }
        }
    }
    return SIDE_NONE;
}

static JointRole find_role(const char *words, BodySide side)
{
    /* 3ds Max numbers the fingers: "Finger0" is the thumb, and "Finger12" the end of the index. */
    const char *finger = strstr(words, " finger ");
    if (finger && strstr(words, " bip ") && finger[8] >= '0' && finger[8] < '0' + FINGERS)
        return ROLE_THUMB + finger[8] - '0';
    for (int i = 0; i < COUNT_OF(MEANINGS); i++) {
        JointRole role = MEANINGS[i].role;
        bool needs_side = role >= ROLE_EYE;
        if ((needs_side && side == SIDE_NONE) || !has_any(words, MEANINGS[i].words))
            continue;
        if (role >= ROLE_PALM && has_any(words, " foot toe toes "))
            return ROLE_TOES;
        if (!needs_side && side != SIDE_NONE)
            return role == ROLE_PELVIS ? ROLE_HIP : ROLE_NONE;
        return role;
    }
    return ROLE_NONE;
}

JointLabel label_read(Arena *arena, const char *name)
{
    char words[2 * MAX_NAME_LENGTH + 3];
    split_words(name, words);
    BodySide side = take_side(words);
    return (JointLabel){.role = find_role(words, side),
                        .side = side,
                        .is_helper = has_any(words, HELPER_WORDS),
                        .deforms = has_any(words, " def "),
                        .stem = arena_text(arena, words)};
}
