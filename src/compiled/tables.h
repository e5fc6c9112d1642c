/* Reads the compiler's tables into C. The daemon reads them from Lua, and can keep a record of what
 * it read; a client reads that record with the same code. So what is recorded must be checked as
 * it is read, though the compiler's own tables always pass.
 *
 * Each function reads a field of the current table; an absent one is 0, false or empty. */
#pragma once
#include "character/definition.h"
#include "compiled/table_record.h"
#include "model/model.h"
#include "rig/settings_reader.h"

typedef struct TableReader TableReader;

/* Where tables come from. Entering makes a field, or for a NULL key an item, the current value. */
typedef struct {
    void (*enter)(const TableReader *reader, const char *key, int index);
    void (*leave)(const TableReader *reader);
    TableValue (*current)(const TableReader *reader);
    void (*vector)(const TableReader *reader, double numbers[3]);
    void (*fail)(const TableReader *reader, const char *message); /* does not return */
} TableSource;

struct TableReader {
    const TableSource *source;
    struct lua_State *lua; /* the daemon's source has one */
    void *cursor;          /* and a client's this */
    TableRecord *record;   /* gains all that is read; may be NULL */
    Arena *arena;
    double tick_rate;
    /* Of the character being read. */
    float scale;
    const Skeleton *skeleton;
    const int *joint_of_node;
    int node_count;
    NodeConstraints constraints; /* the model's, between joints */
    const double *cells;         /* an actor's at its start; NULL until the graph is read */
    int cell_count;
    bool *cells_read; /* gains those that Values name; may be NULL */
    /* Only in the daemon. */
    const Model *model;
    const RootTrack *const *root_tracks; /* for each clip */
};

/* Makes a field the current value until table_leave. Returns whether it is a table. */
bool table_enter(const TableReader *reader, const char *key);
bool table_enter_item(const TableReader *reader, int index);
void table_leave(const TableReader *reader);

/* Ends the reading with an error, unless `holds`. */
void table_require(const TableReader *reader, bool holds, const char *key);

/* A reader for what clients must not be given. To them, all that it reads is absent. */
TableReader table_unrecorded(const TableReader *reader);

bool read_flag(const TableReader *reader, const char *key);
double read_number(const TableReader *reader, const char *key);
int read_int(const TableReader *reader, const char *key);
float read_radians(const TableReader *reader, const char *key); /* of a field in degrees */
const char *read_string(const TableReader *reader, const char *key);
Bytes read_bytes(const TableReader *reader, const char *key);
Value read_value(const TableReader *reader, const char *key);
Vec3 read_vec3(const TableReader *reader, const char *key);

/* A text that stays in the table, and need not be aligned. */
Bytes read_bytes_in_place(const TableReader *reader, const char *key);

/* A whole number that must be from `first` up to, but not, `end`. */
int read_index(const TableReader *reader, const char *key, int first, int end);

/* A list of those. */
int *read_indexes(const TableReader *reader, const char *key, int first, int end, int *count);

/* The index of a text field in `choices`, which ends with NULL. */
int read_choice(const TableReader *reader, const char *key, const char *const *choices);

/* Fills at most `most` numbers from a list. */
void read_numbers_into(const TableReader *reader, const char *key, double *numbers, int most);

/* The joint of a model's node, which counts from 0. A negative number stays as it is. */
int read_node(const TableReader *reader, const char *key, int least);

/* The same for a node that counts from 1, or -1 for none. */
int read_joint(const TableReader *reader, const char *key);

/* Reads one item of a list, which is the current value, into zeroed memory. */
typedef void ItemReader(const TableReader *reader, void *item);

/* An array in the reader's arena, or NULL for an absent list. `count` may be NULL. */
void *read_list(const TableReader *reader, const char *key, size_t item_size, ItemReader *read_item,
                int *count);

#define READ_LIST(reader, key, Type, read_item, count)                                             \
    ((Type *)read_list(reader, key, sizeof(Type), read_item, count))

/* A list that must have `count` items, into `items`. */
void read_array(const TableReader *reader, const char *key, size_t item_size, ItemReader *read_item,
                void *items, int count);

#define READ_ARRAY(reader, key, read_item, array)                                                  \
    read_array(reader, key, sizeof *(array), read_item, array, COUNT_OF(array))

ItemReader item_double, item_float, item_int, item_joint, item_text, item_value, item_vec3;

/* The field `field` of each table in a list. */
Names read_names(const TableReader *reader, const char *key, const char *field);

/* Reads the current table. `reader` must outlive it. */
SettingsReader settings_reader(const TableReader *reader);
