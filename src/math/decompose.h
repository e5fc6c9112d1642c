/* Turns a file's matrix into a transform. cglm's version mistakes mirrors and fails at zero. */
#pragma once
#include "math/geometry.h"

/* `matrix` is an affine 4x4, column after column. A mirror becomes a negative scale on the axis
 * that leaves the least rotation. Shear is dropped. */
Transform transform_from_matrix(const float matrix[16]);
