/* glTF, GLB, VRM and packs. */
#include "models.h"

static void fuzz(Bytes input)
{
    /* That would start the program that reads FBX. */
    if (!bytes_start_with(input, "Kaydara"))
        fuzz_model("a.gltf", input);
}
