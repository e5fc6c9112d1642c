/* The polylines of a Wavefront OBJ file. All else in it is skipped. */
#include <string.h>

#include "asset/strands.h"
#include "base/names.h"

static const char BLANKS[] = " \t\f\v\x1a";

typedef struct {
    StrandList *strands;
    const char *wanted; /* object or group, or NULL for all */
    bool in_object, in_group;
    LIST(const char *) names;
    LIST(Vec3) vertices;
    LIST(int) polyline;
    LIST(Edge) edges;
} Obj;

/* Ends the next word with a zero and returns it, or NULL at the end of the line or a comment. */
static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS), *end = word + strcspn(word, BLANKS);
    if (!*word || *word == '#')
        return NULL;
    char *comment = memchr(word, '#', (size_t)(end - word));
    end = comment ? comment : end;
    *rest = end + (*end && !comment);
    *end = '\0';
    return word;
}

static bool read_vertex(Obj *obj, char *rest, Error *err)
{
    Vec3 vertex;
    for (int axis = 0; axis < 3; axis++) {
        char *word = take_word(&rest), *end;
        if (!word)
            return FAIL(err, "a vertex needs three numbers");
        vertex.raw[axis] = strtof(word, &end);
        if (*end || !isfinite(vertex.raw[axis]))
            return FAIL(err, "'%.40s' is not a finite number", word);
    }
    LIST_PUSH(obj->vertices, vertex);
    return true;
}

static bool read_indexes(Obj *obj, char *rest, Error *err)
{
    obj->polyline.count = 0;
    for (char *word, *end; (word = take_word(&rest));) {
        long number = strtol(word, &end, 10), count = obj->vertices.count;
        if (end == word || (*end && *end != '/'))
            return FAIL(err, "'%.40s' is not the number of a vertex", word);
        if (!number || number > count || number < -count)
            return FAIL(err, "there is no vertex %.40s among the %ld so far", word, count);
        LIST_PUSH(obj->polyline, (int)(number > 0 ? number - 1 : count + number));
    }
    return obj->polyline.count >= 2 || FAIL(err, "a line needs two vertices at least");
}

static bool add_waiting_edges(Obj *obj, Error *err)
{
    int count = obj->edges.count;
    obj->edges.count = 0;
    return !count ||
           strands_add_edges(obj->strands, obj->vertices.items, obj->edges.items, count, err);
}

static bool read_polyline(Obj *obj, char *rest, Error *err)
{
    if (!read_indexes(obj, rest, err))
        return false;
    const int *indexes = obj->polyline.items;
    if (obj->wanted && !obj->in_object && !obj->in_group)
        return true;
    if (obj->polyline.count == 2) {
        LIST_PUSH(obj->edges, (Edge){indexes[0], indexes[1]});
        return true;
    }
    bool added = add_waiting_edges(obj, err);
    for (int i = 0; added && i < obj->polyline.count; i++)
        added =
            strands_add(obj->strands, obj->vertices.items[indexes[i]], i ? 0 : STRAND_ROOT, err);
    return added;
}

/* Returns whether it is the one wanted. */
static bool read_name(Obj *obj, char *rest)
{
    char *name = rest + strspn(rest, BLANKS), *end = name + strlen(name);
    while (end > name && strchr(BLANKS, end[-1]))
        *--end = '\0';
    LIST_PUSH(obj->names, name);
    return obj->wanted && strcmp(name, obj->wanted) == 0;
}

static bool read_statement(Obj *obj, char *rest, Error *err)
{
    const char *keyword = take_word(&rest);
    if (!keyword || keyword[1])
        return true;
    if (*keyword == 'o') {
        obj->in_object = read_name(obj, rest);
        obj->in_group = false;
    } else if (*keyword == 'g') {
        obj->in_group = read_name(obj, rest);
    }
    return *keyword == 'v'   ? read_vertex(obj, rest, err)
           : *keyword == 'l' ? read_polyline(obj, rest, err)
                             : true;
}

/* Ends the statement at `text` with a zero, joining lines that end in a backslash. Returns the next
 * one. */
static char *cut_statement(char *text, int *line)
{
    for (char *end = text;;) {
        end += strcspn(end, "\r\n");
        size_t size = end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0';
        ++*line;
        if (!size || end == text || end[-1] != '\\' || text[strspn(text, BLANKS)] == '#') {
            *end = '\0';
            return end + size;
        }
        memset(end - 1, ' ', size + 1);
    }
}

static bool read_text(Obj *obj, char *text, Error *err)
{
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (int line = 1; *text;) {
        int first_line = line;
        char *statement = text;
        text = cut_statement(text, &line);
        if (!read_statement(obj, statement, err))
            return FAIL_IN(err, "line %d: ", first_line);
    }
    bool known = !obj->wanted;
    for (int i = 0; !known && i < obj->names.count; i++)
        known = strcmp(obj->names.items[i], obj->wanted) == 0;
    return known ? add_waiting_edges(obj, err)
                 : names_report(obj->names.items, obj->names.count, "object", obj->wanted, err);
}

bool strands_read_obj(Bytes contents, const char *object, StrandList *strands, Error *err)
{
    if (!contents.size)
        return true;
    if (memchr(contents.data, 0, contents.size))
        return FAIL(err, "is not text in UTF-8: it has a zero byte");
    char *text = memcpy(memory_new(contents.size + 1), contents.data, contents.size);
    Obj obj = {.strands = strands, .wanted = object};
    bool done = read_text(&obj, text, err);
    free(obj.names.items);
    free(obj.vertices.items);
    free(obj.polyline.items);
    free(obj.edges.items);
    free(text);
    return done;
}
