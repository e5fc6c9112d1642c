/* Reads the compiler's tables into C. The compiler has checked them, so nothing is checked again.
 * Each function reads a field of the table on top of the stack; an absent one is 0, false or empty.
 */
#pragma once
#include "load/loader.h"
#include "script/errors.h"

typedef struct {
    lua_State *lua;
    Arena *arena;
    double tick_rate;
    /* Of the character being read. */
    const Model *model;
    float scale;
    const Skeleton *skeleton;
    const int *joint_of_node;
    const RootTrack *const *root_tracks; /* for each clip */
} TableReader;

bool read_flag(const TableReader *reader, const char *key);
double read_number(const TableReader *reader, const char *key);
int read_int(const TableReader *reader, const char *key);
float read_radians(const TableReader *reader, const char *key); /* of a field in degrees */
const char *read_string(const TableReader *reader, const char *key);
Bytes read_bytes(const TableReader *reader, const char *key);
Value read_value(const TableReader *reader, const char *key);
Vec3 read_vec3(const TableReader *reader, const char *key);

/* The index of a text field in `choices`, which ends with NULL. */
int read_choice(const TableReader *reader, const char *key, const char *const *choices);

/* Fills at most `most` numbers from a list. */
void read_numbers_into(const TableReader *reader, const char *key, double *numbers, int most);

/* Reads one item of a list, which is on top of the stack, into zeroed memory. */
typedef void ItemReader(const TableReader *reader, void *item);

/* An array in the reader's arena, or NULL for an absent list. `count` may be NULL. */
void *read_list(const TableReader *reader, const char *key, size_t item_size, ItemReader *read_item,
                int *count);

#define READ_LIST(reader, key, Type, read_item, count)                                             \
    ((Type *)read_list(reader, key, sizeof(Type), read_item, count))

ItemReader item_double, item_float, item_int, item_text, item_shape, item_value, item_vec3;

/* The field `field` of each table in a list. */
Names read_names(const TableReader *reader, const char *key, const char *field);

/* Has a pose stage's table on top of the stack, and a stage whose name, inputs and empty sets are
 * in place. It gives the stage its kind and its part, and fills the sets. */
typedef void StageReader(const TableReader *reader, PoseStage *stage);

StageReader read_morphs_stage, read_visemes_stage;

/* Reads the compiler's result into the script's definition. */
void define_world(Script *script);

/* The parts of a character, each from the character's table. */
void read_clips(TableReader *reader, Character *character);
void read_surface(const TableReader *reader, Character *character);
void read_vmc_skeleton(const TableReader *reader, Character *character);
void read_graph(const TableReader *reader, Character *character);
void read_rigging(const TableReader *reader, Character *character);
void read_physics(const TableReader *reader, Character *character);
void read_hitboxes(const TableReader *reader, Character *character);
