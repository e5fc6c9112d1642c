#include "import/collada_takes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "import/xml.h"

/* Exporters nest animations two or three deep. */
enum { MAX_NESTING = 8 };

static const char MARKER_NODE[] = "<node id='" COLLADA_MARKER "' name='" COLLADA_MARKER
                                  "'><translate sid='t'>0 0 0</translate></node>";
static const char MARKER_CHANNEL[] =
    "<source id='" COLLADA_MARKER "-keys'><float_array id='" COLLADA_MARKER "-zero' count='1'>0"
    "</float_array><technique_common><accessor source='#" COLLADA_MARKER "-zero' count='1'>"
    "<param name='X' type='float'/></accessor></technique_common></source>"
    "<sampler id='marker'><input semantic='INPUT' source='#" COLLADA_MARKER "-keys'/>"
    "<input semantic='OUTPUT' source='#" COLLADA_MARKER "-keys'/></sampler>"
    "<channel source='#marker' target='" COLLADA_MARKER "/t.X'/>";

typedef struct {
    const char *name, *id;          /* NULL if it has none */
    int first_channel, channel_end; /* its own and those of the animations inside it */
} Animation;

typedef struct {
    const XmlElement *sampler;
    const char *target;
    int path[MAX_NESTING], depth; /* the animations around it, from the outermost */
} ColladaChannel;

typedef struct {
    Arena *arena;
    LIST(Animation) animations;
    LIST(ColladaChannel) channels;
    LIST(const XmlElement *) clips;
    LIST(ColladaTake) takes;
    LIST(Buffer) groups; /* the samplers and channels of each, as XML */
} Document;

/* `url` is "#ID", or NULL. */
static int find_reference(const Names *names, const char *url)
{
    return url ? names_find(names, url + (*url == '#')) : -1;
}

static void add_channels(Document *doc, const XmlElement *animation, ColladaChannel channel)
{
    LIST(const XmlElement *) samplers = {0};
    LIST(const char *) ids = {0};
    for (const XmlElement *child = animation->children; child; child = child->next) {
        const char *id = xml_is(child, "sampler") ? xml_attribute(doc->arena, child, "id") : NULL;
        if (id) {
            LIST_PUSH(samplers, child);
            LIST_PUSH(ids, id);
        }
    }
    Names names = names_build(doc->arena, ids.items, ids.count);
    for (const XmlElement *child = animation->children; child && samplers.count;
         child = child->next) {
        if (!xml_is(child, "channel"))
            continue;
        int sampler = find_reference(&names, xml_attribute(doc->arena, child, "source"));
        channel.target = xml_attribute(doc->arena, child, "target");
        if (sampler >= 0 && channel.target) {
            channel.sampler = samplers.items[sampler];
            LIST_PUSH(doc->channels, channel);
        }
    }
    free(samplers.items);
    free(ids.items);
}

/* `outer` has the path to `parent`. */
static void add_animations(Document *doc, const XmlElement *parent, ColladaChannel outer)
{
    for (const XmlElement *child = parent->children; child; child = child->next) {
        if (!xml_is(child, "animation"))
            continue;
        int index = doc->animations.count;
        LIST_PUSH(doc->animations,
                  (Animation){xml_attribute(doc->arena, child, "name"),
                              xml_attribute(doc->arena, child, "id"), doc->channels.count, 0});
        ColladaChannel inner = outer;
        if (inner.depth < MAX_NESTING)
            inner.path[inner.depth++] = index;
        add_channels(doc, child, inner);
        add_animations(doc, child, inner);
        doc->animations.items[index].channel_end = doc->channels.count;
    }
}

/* assimp orders a group's channels by their samplers' ids, and numbers morphs in that order. */
static void add_to_group(Document *doc, int group, int index)
{
    const ColladaChannel *channel = &doc->channels.items[index];
    const XmlElement *sampler = channel->sampler;
    char quote = strchr(channel->target, '"') ? '\'' : '"';
    buffer_add_format(&doc->groups.items[group],
                      "<sampler id='%09d'>%.*s</sampler><channel source='#%09d' target=%c%s%c/>",
                      index, (int)(sampler->inside_end - sampler->inside), sampler->inside, index,
                      quote, channel->target, quote);
}

static int add_group(Document *doc)
{
    LIST_PUSH(doc->groups, (Buffer){0});
    return doc->groups.count - 1;
}

static void add_take(Document *doc, const char *name, int group, float start, float end)
{
    LIST_PUSH(doc->takes,
              (ColladaTake){name ? xml_unescape(doc->arena, name) : NULL, group, start, end});
}

static float time_attribute(Document *doc, const XmlElement *clip, const char *name)
{
    const char *text = xml_attribute(doc->arena, clip, name);
    float time = text ? strtof(text, NULL) : 0;
    return time > 0 && isfinite(time) ? time : 0;
}

/* Clips are often ranges of one time line. Those that play the same animations share a group. */
static void take_declared_clips(Document *doc)
{
    Arena *arena = doc->arena;
    const char **ids = ARENA_TAKE(arena, const char *, doc->animations.count);
    for (int i = 0; i < doc->animations.count; i++)
        ids[i] = doc->animations.items[i].id ? doc->animations.items[i].id : "";
    Names animations = names_build(arena, ids, doc->animations.count);
    for (int i = 0; i < doc->clips.count; i++) {
        const XmlElement *clip = doc->clips.items[i];
        int group = add_group(doc);
        for (const XmlElement *child = clip->children; child; child = child->next) {
            int found = find_reference(&animations, xml_attribute(arena, child, "url"));
            if (found < 0 || !xml_is(child, "instance_animation"))
                continue;
            const Animation *animation = &doc->animations.items[found];
            for (int channel = animation->first_channel; channel < animation->channel_end;
                 channel++)
                add_to_group(doc, group, channel);
        }
        Buffer *groups = doc->groups.items;
        if (group && strcmp(buffer_text(&groups[group]), buffer_text(&groups[group - 1])) == 0) {
            buffer_free(&groups[group--]);
            doc->groups.count--;
        }
        const char *name = xml_attribute(arena, clip, "name");
        float start = time_attribute(doc, clip, "start"), end = time_attribute(doc, clip, "end");
        add_take(doc, name ? name : xml_attribute(arena, clip, "id"), group, start,
                 end > start ? end : INFINITY);
    }
}

/* Gives each channel the name of the animation around it at `depth`, which at 0 is the whole
 * library. Returns whether that keeps apart all channels that have one target. */
static bool label_channels(const Document *doc, int depth, const char **labels)
{
    int count = doc->channels.count;
    const char **pairs = ARENA_TAKE(doc->arena, const char *, count);
    for (int i = 0; i < count; i++) {
        const ColladaChannel *channel = &doc->channels.items[i];
        int index = depth ? channel->path[MIN(depth, channel->depth) - 1] : 0;
        const Animation *around = &doc->animations.items[index];
        labels[i] = around->name ? around->name
                    : around->id ? around->id
                                 : arena_format(doc->arena, "animation%d", index);
        pairs[i] = arena_format(doc->arena, "%s<%s", labels[i], channel->target);
    }
    Names names = names_build(doc->arena, pairs, count);
    for (int i = 0; i < count; i++) {
        if (names_find(&names, pairs[i]) != i)
            return false;
    }
    return true;
}

/* With no clips, all animations play together. If two have one target they cannot, and the takes
 * are the outermost animations that part them. */
static void infer_takes(Document *doc)
{
    int count = doc->channels.count, depth = 0;
    const char **labels = ARENA_TAKE(doc->arena, const char *, count);
    while (!label_channels(doc, depth, labels) && depth < MAX_NESTING)
        depth++;
    Names names = names_build(doc->arena, labels, count);
    int *groups = ARENA_TAKE(doc->arena, int, count);
    for (int i = 0; i < count; i++) {
        int first = names_find(&names, labels[i]);
        groups[i] = first < i ? groups[first] : add_group(doc);
        if (first == i)
            add_take(doc, depth ? labels[i] : NULL, groups[i], 0, INFINITY);
        add_to_group(doc, groups[i], i);
    }
}

/* Copies the file from `*at` up to `end`. */
static void copy_to(Buffer *out, const char **at, const char *end)
{
    buffer_add(out, *at, (size_t)(end - *at));
    *at = end;
}

/* Leaves out the old samplers, channels and clips, and puts the marker in each scene. */
static void copy_edited(const XmlElement *parent, const char **at, Buffer *out)
{
    for (const XmlElement *child = parent->children; child; child = child->next) {
        bool is_animated = xml_is(child, "sampler") || xml_is(child, "channel");
        if ((is_animated && xml_is(parent, "animation")) ||
            xml_is(child, "library_animation_clips")) {
            copy_to(out, at, child->start);
            *at = child->end;
        } else if (xml_is(child, "visual_scene") && child->children) {
            copy_to(out, at, child->inside_end);
            buffer_add_text(out, MARKER_NODE);
        } else {
            copy_edited(child, at, out);
        }
    }
}

static Bytes write_regrouped(const Document *doc, Bytes file, const XmlElement *root)
{
    Buffer out = {0};
    const char *at = (const char *)file.data;
    copy_edited(root, &at, &out);
    copy_to(&out, &at, root->inside_end);
    buffer_add_text(&out, "<library_animations>");
    for (int i = 0; i < doc->groups.count; i++) {
        buffer_add_format(&out, "<animation name=''>%s%s</animation>", MARKER_CHANNEL,
                          buffer_text(&doc->groups.items[i]));
        buffer_free(&doc->groups.items[i]);
    }
    buffer_add_text(&out, "</library_animations>");
    copy_to(&out, &at, root->end);
    Bytes kept = bytes_copy(doc->arena, buffer_bytes(&out));
    buffer_free(&out);
    return kept;
}

ColladaTakes collada_find_takes(Arena *arena, Bytes file)
{
    Document doc = {.arena = arena};
    const XmlElement *root = xml_parse(arena, (const char *)file.data);
    for (const XmlElement *library = root ? root->children : NULL; library;
         library = library->next) {
        if (xml_is(library, "library_animations"))
            add_animations(&doc, library, (ColladaChannel){0});
        for (const XmlElement *child = library->children; child; child = child->next) {
            if (xml_is(child, "animation_clip"))
                LIST_PUSH(doc.clips, child);
        }
    }
    ColladaTakes takes = {.are_declared = doc.clips.count > 0};
    if (doc.channels.count) {
        (takes.are_declared ? take_declared_clips : infer_takes)(&doc);
        takes.count = doc.takes.count;
        takes.items = arena_copy(arena, doc.takes.items, sizeof *takes.items * (size_t)takes.count);
        takes.regrouped = write_regrouped(&doc, file, root);
    }
    void *lists[] = {doc.animations.items, doc.channels.items, doc.clips.items, doc.takes.items,
                     doc.groups.items};
    for (int i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    return takes;
}
