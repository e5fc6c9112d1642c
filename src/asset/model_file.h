/* Loads a model from a file of any format, which its contents tell, or else its name. */
#pragma once
#include "model/model.h"

#define MODEL_FILE_KINDS "a .gltf, .glb, .vrm, .vrma, .bvh, .fbx, .dae or .pack file"

/* Whether `path` is named like a model, of a kind that model_load reads or has advice for. */
bool model_is_model_path(const char *path);

/* Whether it is named like a model or starts like one. NAME.lua is always a script. */
bool model_is_model_file(FileAccess files, const char *path);

/* Returns NULL and sets `err`, naming the file and the field, if it cannot be read whole. */
Model *model_load(FileAccess files, const char *path, Error *err);

/* The same for an empty model and `contents`, the bytes of the file at `path`. */
bool model_read(Model *model, FileAccess files, const char *path, Bytes contents, Error *err);

/* As model_load, and fills in `mesh`, whose `node` and `frame` are given, from the model's memory.
 */
Model *model_load_mesh(FileAccess files, const char *path, ModelMesh *mesh, Error *err);

/* As model_load, with every mesh. */
Model *model_load_meshes(FileAccess files, const char *path, Error *err);

/* Stands in for the model of a character that has none. It has no nodes, and its path is "". */
Model *model_new_empty(FileAccess files);

/* Turns FBX or Collada into the GLB that it would be read as, which then needs no importer. Leaves
 * any other contents as they are. */
bool model_import_ahead(Arena *arena, const char *path, Bytes *contents, Error *err);
