/* BVH, and hair from TressFX and OBJ. */
#include "asset/strands.h"
#include "models.h"

static void fuzz(Bytes input)
{
    if (!bytes_start_with(input, "Kaydara"))
        fuzz_model("a.bvh", input);
    static const char *const names[] = {"a.tfx", "a.obj", "a.gltf"};
    Bytes contents = terminated(input);
    for (int i = 0; i < COUNT_OF(names); i++) {
        StrandList strands = {0};
        strands_read(no_files(), names[i], contents, input.size % 4 ? NULL : "hair", &strands,
                     &(Error){0});
        free(strands.items);
    }
    free((void *)contents.data);
}
