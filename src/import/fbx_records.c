#include "import/fbx_records.h"

#include <assert.h>
#include <string.h>

enum { MAX_DEPTH = 64, VERSION_AT = 23, FIRST_WIDE_VERSION = 7500 };

/* The fields of a binary record's header, before its name. */
enum { END_OFFSET, VALUE_COUNT, VALUES_SIZE, HEADER_FIELDS };

static Bytes span(const void *start, const void *end)
{
    return (Bytes){start, (size_t)((const char *)end - (const char *)start)};
}

static const uint8_t *end_of(Bytes bytes)
{
    return bytes.data + bytes.size;
}

/* A list of records ends with its parent, or at a header of zeroes. */
static bool parse_binary(Arena *arena, const FbxFile *fbx, Bytes rest, int depth, FbxRecord **link)
{
    for (; rest.size; link = &(*link)->next) {
        const uint8_t *start = rest.data;
        uint64_t header[HEADER_FIELDS] = {0};
        uint8_t name_size = 0;
        for (int i = 0; i < HEADER_FIELDS; i++)
            bytes_take(&rest, &header[i], fbx->offset_size);
        if (!header[END_OFFSET])
            return true;
        if (!bytes_take(&rest, &name_size, 1) || depth == MAX_DEPTH)
            return false;
        uint64_t size = header[END_OFFSET] - (uint64_t)(rest.data - fbx->file.data);
        if (size > rest.size || name_size > size || header[VALUES_SIZE] > size - name_size)
            return false;
        FbxRecord *record = *link = ARENA_NEW(arena, FbxRecord, 1);
        record->whole = span(start, rest.data + size);
        record->name = (Bytes){rest.data, name_size};
        record->values = (Bytes){rest.data + name_size, header[VALUES_SIZE]};
        if (!parse_binary(arena, fbx, span(end_of(record->values), end_of(record->whole)),
                          depth + 1, &record->children))
            return false;
        rest = (Bytes){rest.data + size, rest.size - size};
    }
    return true;
}

/* Skips values and comments, to a brace, the end, or a name before its colon. */
static const char *skip_values(const char *at)
{
    while (*at && *at != '{' && *at != '}') {
        size_t word = strcspn(at, " \t\r\n,:;\"{}");
        if (word && at[word + strspn(at + word, " \t")] == ':')
            break;
        if (*at == ';')
            at += strcspn(at, "\r\n");
        else if (*at == '"' && strchr(at + 1, '"'))
            at = strchr(at + 1, '"') + 1;
        else
            at += word ? word : 1;
    }
    return at;
}

/* Returns where the list ends, at its closing brace or the end of the file; or NULL. */
static const char *parse_ascii(Arena *arena, const char *at, int depth, FbxRecord **link)
{
    for (; *(at = skip_values(at)) && *at != '}'; link = &(*link)->next) {
        if (*at == '{' || depth == MAX_DEPTH)
            return NULL;
        FbxRecord *record = *link = ARENA_NEW(arena, FbxRecord, 1);
        const char *start = at, *values = strchr(at, ':') + 1;
        at = skip_values(values);
        record->name = span(start, start + strcspn(start, " \t:"));
        record->values = span(values, at);
        if (*at == '{') {
            at = parse_ascii(arena, at + 1, depth + 1, &record->children);
            if (!at || *at++ != '}')
                return NULL;
        }
        record->whole = span(start, at);
    }
    return at;
}

bool fbx_parse(Arena *arena, Bytes file, FbxFile *fbx)
{
    assert(*end_of(file) == 0);
    *fbx = (FbxFile){.file = file};
    if (!bytes_start_with(file, "Kaydara FBX Binary"))
        return parse_ascii(arena, (const char *)file.data, 0, &fbx->root.children) != NULL;
    uint8_t magic[VERSION_AT];
    uint32_t version;
    if (!bytes_take(&file, magic, sizeof magic) || !bytes_take(&file, &version, sizeof version))
        return false;
    fbx->offset_size = version < FIRST_WIDE_VERSION ? sizeof(uint32_t) : sizeof(uint64_t);
    return parse_binary(arena, fbx, file, 0, &fbx->root.children);
}

bool fbx_text_is(Bytes text, const char *wanted)
{
    return text.size == strlen(wanted) && bytes_start_with(text, wanted);
}

FbxRecord *fbx_child(const FbxRecord *parent, const char *name)
{
    FbxRecord *child = parent ? parent->children : NULL;
    while (child && !fbx_text_is(child->name, name))
        child = child->next;
    return child;
}

/* Copies the file from `*at` up to `end`. */
static void copy_to(Buffer *out, const uint8_t **at, const uint8_t *end)
{
    buffer_add(out, *at, (size_t)(end - *at));
    *at = end;
}

static void write_records(const FbxFile *fbx, const FbxRecord *record, const uint8_t **at,
                          Buffer *out)
{
    for (; record; record = record->next) {
        copy_to(out, at, record->whole.data);
        if (record->is_dropped) {
            *at = end_of(record->whole);
            continue;
        }
        size_t header = out->size, field = fbx->offset_size;
        Bytes values = record->new_values.data ? record->new_values : record->values;
        copy_to(out, at, record->values.data);
        buffer_add(out, values.data, values.size);
        *at = end_of(record->values);
        write_records(fbx, record->children, at, out);
        copy_to(out, at, end_of(record->whole));
        memcpy(out->data + header + END_OFFSET * field, &(uint64_t){out->size}, field);
        memcpy(out->data + header + VALUES_SIZE * field, &(uint64_t){values.size}, field);
    }
}

void fbx_write(const FbxFile *fbx, Buffer *out)
{
    assert(out->size == 0);
    const uint8_t *at = fbx->file.data;
    write_records(fbx, fbx->root.children, &at, out);
    copy_to(out, &at, end_of(fbx->file));
}
