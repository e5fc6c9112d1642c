/* The text form of binary glTF. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* Replaces a GLB with a .gltf file that has the binary chunk in a data URI. */
bool glb_to_text(Buffer *file, Error *err);
