/* What animd-import reads of FBX and Collada before assimp does. */
#include "fuzz.h"
#include "import/collada_takes.h"
#include "import/fbx_left_out.h"
#include "import/fbx_shapes.h"
#include "import/xml.h"

static void fuzz(Bytes input)
{
    Bytes contents = terminated(input);
    Arena arena = {0};
    FbxShapes shapes;
    if (fbx_shapes_read(&arena, contents, &shapes, &(Error){0}) && shapes.of_object)
        fbx_shapes_animate(&arena, &shapes, "talk", &(Error){0});
    fbx_left_out(&arena, &shapes.file, shapes.objects, "talk");
    xml_trim_starts((char *)contents.data);
    collada_find_takes(&arena, contents);
    buffer_free(&shapes.stripped);
    buffer_free(&shapes.numbered);
    arena_free(&arena);
    free((void *)contents.data);
}
