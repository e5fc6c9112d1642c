/* The pose stage that shows and hides meshes. It writes a curve for each, which is 1 while the mesh
 * is hidden, so every kind of frame carries the switch. Its inputs are 0 to hide. */
#pragma once
#include "rig/stage_list.h"

extern const StageKind visibility_stage;
