/* Imports just enough of each material to recognise a character: a colour, and a PNG or JPEG. */
#include <assimp/material.h>
#include <string.h>

#include "base/json_write.h"
#include "base/path.h"
#include "base/text.h"
#include "import/scene.h"

typedef struct {
    Scene *scene;
    Buffer materials, textures, images;
    int image_count;
    int *embedded; /* for each of the file's own textures, its image plus 1, or 0 */
} Writer;

static const char *last_name(const char *path)
{
    for (const char *at = path; *at; at++) {
        if (*at == '/' || *at == '\\')
            path = at + 1;
    }
    return path;
}

static int find_embedded(const struct aiScene *source, const char *path)
{
    for (unsigned i = 0; i < source->mNumTextures; i++) {
        const char *own = last_name(source->mTextures[i]->mFilename.data);
        if (path[0] == '*' ? strtoul(path + 1, NULL, 10) == i : strcmp(own, last_name(path)) == 0)
            return (int)i;
    }
    return -1;
}

static void open_image(Writer *writer)
{
    json_open_object(&writer->textures, NULL);
    json_integer(&writer->textures, "source", writer->image_count++);
    json_close_object(&writer->textures);
    json_open_object(&writer->images, NULL);
}

static int add_embedded(Writer *writer, int index)
{
    const struct aiTexture *texture = writer->scene->source->mTextures[index];
    /* One without a height is a whole file, of as many bytes as its width. */
    Bytes file = {(const uint8_t *)texture->pcData, texture->mHeight ? 0 : texture->mWidth};
    bool is_png = bytes_start_with(file, "\x89PNG");
    if (!writer->embedded[index] && (is_png || bytes_start_with(file, "\xff\xd8"))) {
        open_image(writer);
        json_integer(&writer->images, "bufferView", glb_add_view(&writer->scene->glb, file));
        json_text(&writer->images, "mimeType", is_png ? "image/png" : "image/jpeg");
        json_close_object(&writer->images);
        writer->embedded[index] = writer->image_count;
    }
    return writer->embedded[index] - 1;
}

/* An absolute path is of the artist's machine, so that image is looked for beside the model. */
static int add_external(Writer *writer, const char *path)
{
    if (!path_has_ending(path, ".png") && !path_has_ending(path, ".jpg") &&
        !path_has_ending(path, ".jpeg"))
        return -1;
    if (path[0] == '/' || path[0] == '\\' || strchr(path, ':'))
        path = last_name(path);
    Arena *arena = &writer->scene->model.arena;
    char *own = arena_text(arena, path);
    for (char *slash = own; (slash = strchr(slash, '\\'));)
        *slash = '/';
    open_image(writer);
    json_text(&writer->images, "uri", text_percent_encode(arena, own));
    json_close_object(&writer->images);
    return writer->image_count - 1;
}

/* Returns the texture's index, or -1. */
static int add_texture(Writer *writer, const struct aiMaterial *material)
{
    struct aiString path;
    if (aiGetMaterialString(material, AI_MATKEY_TEXTURE_DIFFUSE(0), &path) != AI_SUCCESS)
        return -1;
    int embedded = find_embedded(writer->scene->source, path.data);
    return embedded >= 0 ? add_embedded(writer, embedded) : add_external(writer, path.data);
}

static void write_material(Writer *writer, const struct aiMaterial *material)
{
    Buffer *out = &writer->materials;
    struct aiColor4D colour = {0.8f, 0.8f, 0.8f, 1};
    aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &colour);
    int texture = add_texture(writer, material);
    json_open_object(out, NULL);
    json_open_object(out, "pbrMetallicRoughness");
    json_integer(out, "metallicFactor", 0);
    if (texture >= 0) {
        json_open_object(out, "baseColorTexture");
        json_integer(out, "index", texture);
        json_close_object(out);
    } else {
        float factor[] = {CLAMP(colour.r, 0, 1), CLAMP(colour.g, 0, 1), CLAMP(colour.b, 0, 1), 1};
        json_floats(out, "baseColorFactor", factor, 4);
    }
    json_close_object(out);
    json_close_object(out);
}

void scene_write_materials(Scene *scene)
{
    Writer writer = {scene,
                     .embedded = ARENA_NEW(&scene->model.arena, int, scene->source->mNumTextures)};
    for (unsigned i = 0; i < scene->source->mNumMaterials; i++)
        write_material(&writer, scene->source->mMaterials[i]);
    glb_write_list(&scene->glb.json, "materials", &writer.materials);
    glb_write_list(&scene->glb.json, "textures", &writer.textures);
    glb_write_list(&scene->glb.json, "images", &writer.images);
    buffer_free(&writer.materials);
    buffer_free(&writer.textures);
    buffer_free(&writer.images);
}
