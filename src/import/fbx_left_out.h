/* The curves of an FBX take that are no part of a pose, such as visibility or a colour. */
#pragma once
#include "base/names.h"
#include "import/fbx_objects.h"

/* Each is "OBJECT.PROPERTY". Exporters key everything, so those that never change are not listed.
 */
Names fbx_left_out(Arena *arena, const FbxFile *fbx, FbxObjects objects, const char *take);
