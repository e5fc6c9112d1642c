/* What the parts of the reader of VRM's extensions share. Errors are built as gltf/gltf_fields.h
 * describes. */
#pragma once
#include "gltf/gltf.h"
#include "model/vrm.h"

typedef struct {
    Gltf *gltf;
    Arena *arena; /* the model's */
    Vrm *vrm;
    size_t links; /* made by expanding groups and shared meshes, so bounded in proportion to the
                     file */
} VrmReader;

/* Each is given the extension's object: VRM, VRMC_vrm or VRMC_vrm_animation. */
bool vrm_read_expressions(VrmReader *reader, const cJSON *extension, Error *err);
bool vrm_read_look_at(VrmReader *reader, const cJSON *extension, Error *err);

/* These are given 0.x's secondaryAnimation and VRMC_springBone. Either may be NULL. */
bool vrm_read_old_springs(VrmReader *reader, const cJSON *object, Error *err);
bool vrm_read_springs(VrmReader *reader, const cJSON *object, Error *err);

/* An index into `list`. Exporters write -1 for none, which an absent member gives too. */
bool vrm_field_index(const cJSON *object, const char *key, const ObjectList *list, int *index,
                     Error *err);
bool vrm_value_index(const cJSON *value, const ObjectList *list, int *index, Error *err);

/* An optional vector of 0.x: an object, in Unity's space, whose Z is the opposite of glTF's. */
bool vrm_field_old_vector(const cJSON *object, const char *key, Vec3 *vector, Error *err);

/* Counts `count` more links, and fails if there are more than the file's size accounts for. */
bool vrm_add_links(VrmReader *reader, size_t count, Error *err);
