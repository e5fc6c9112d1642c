/* The syntax of FBX 7, binary or ASCII: a tree of records, each with a name and values. */
#pragma once
#include "base/arena.h"

typedef struct FbxRecord {
    Bytes whole, name, values; /* within the file */
    struct FbxRecord *children, *next;
    /* Edits, for fbx_write. */
    bool is_dropped;
    Bytes new_values;
} FbxRecord;

typedef struct {
    Bytes file;
    size_t offset_size; /* of the fields of a binary record's header; 0 for ASCII */
    FbxRecord root;
} FbxFile;

typedef struct {
    int64_t integer;
    Bytes text;
} FbxValue;

typedef struct {
    double *items; /* release with free() */
    size_t count;
} FbxArray;

/* `file` must have a zero byte after it. Returns false if it is malformed. */
bool fbx_parse(Arena *arena, Bytes file, FbxFile *fbx);

bool fbx_text_is(Bytes text, const char *wanted);

/* The first of that name, or NULL. `parent` may be NULL. */
FbxRecord *fbx_child(const FbxRecord *parent, const char *name);

/* All zero if there is no such value, or it is neither a whole number nor text. */
FbxValue fbx_value(const FbxFile *fbx, const FbxRecord *record, int index);

/* The array of numbers in a child, which is empty if there is no such child. */
bool fbx_read_array(const FbxFile *fbx, const FbxRecord *parent, const char *name, FbxArray *array,
                    Error *err);

/* Gives that child other numbers, as many as it had. */
void fbx_replace_array(Arena *arena, const FbxFile *fbx, const FbxRecord *parent, const char *name,
                       FbxArray array);

/* Fills the empty `out` with the file and its edits. */
void fbx_write(const FbxFile *fbx, Buffer *out);
