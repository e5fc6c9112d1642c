/* The pose that a model's skins were bound in, from their inverse bind matrices. */
#pragma once
#include "model/model.h"

/* Exporters give the matrices relative to the scene or to the node above the joints, and do not say
 * which. */
typedef enum { BIND_IN_SCENE, BIND_IN_ARMATURE } BindSpace;

/* A local pose of `skeleton`, in `arena`, with the rest's scales. NULL if the model has no
 * matrices, or if they are not those of its joints. */
const Row *model_bind_pose(Arena *arena, const Model *model, const Skeleton *skeleton,
                           BindSpace space);
