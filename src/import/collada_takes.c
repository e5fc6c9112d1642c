#include "import/collada_takes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "import/xml.h"

/* Exporters nest animations two or three deep. */
enum { MAX_NESTING = 8 };

/* A depth at which each innermost animation has a label of its own, whatever its name. */
enum { BY_NUMBER = MAX_NESTING + 1 };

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
    bool is_left_out;
    int path[MAX_NESTING], depth; /* the animations around it, from the outermost */
} ColladaChannel;

typedef struct {
    Buffer xml; /* its samplers and channels */
    LIST(const char *) left_out;
} Group;

typedef struct {
    Arena *arena;
    LIST(Animation) animations;
    LIST(ColladaChannel) channels;
    LIST(const XmlElement *) clips;
    LIST(ColladaTake) takes;
    LIST(Group) groups;
    LIST(const char *) transforms; /* "NODE/SID" for each step of each node's transform */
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

static void list_transforms(Document *doc, const XmlElement *parent)
{
    static const char *const steps[] = {"matrix", "translate", "rotate", "scale", "skew", "lookat"};
    const char *id = xml_is(parent, "node") ? xml_attribute(doc->arena, parent, "id") : NULL;
    for (const XmlElement *child = parent->children; child; child = child->next) {
        for (int i = 0; id && i < COUNT_OF(steps); i++) {
            const char *sid =
                xml_is(child, steps[i]) ? xml_attribute(doc->arena, child, "sid") : NULL;
            if (sid)
                LIST_PUSH(doc->transforms, arena_format(doc->arena, "%s/%s", id, sid));
        }
        list_transforms(doc, child);
    }
}

/* A transform's target is "NODE/SID" and perhaps a member. assimp knows a weight's by its name. */
static void mark_left_out(Document *doc, const XmlElement *root)
{
    list_transforms(doc, root);
    Names transforms = names_build(doc->arena, doc->transforms.items, doc->transforms.count);
    for (int i = 0; i < doc->channels.count; i++) {
        char *target = arena_text(doc->arena, doc->channels.items[i].target);
        char *slash = strchr(target, '/');
        if (slash)
            slash[strcspn(slash, ".(")] = 0;
        doc->channels.items[i].is_left_out =
            names_find(&transforms, target) < 0 && !strstr(target, "morph-weights");
    }
}

/* assimp orders a group's channels by their samplers' ids, and numbers morphs in that order. */
static void add_to_group(Document *doc, int group, int index)
{
    const ColladaChannel *channel = &doc->channels.items[index];
    const XmlElement *sampler = channel->sampler;
    char quote = strchr(channel->target, '"') ? '\'' : '"';
    if (channel->is_left_out)
        LIST_PUSH(doc->groups.items[group].left_out, xml_unescape(doc->arena, channel->target));
    buffer_add_format(&doc->groups.items[group].xml,
                      "<sampler id='%09d'>%.*s</sampler><channel source='#%09d' target=%c%s%c/>",
                      index, (int)(sampler->inside_end - sampler->inside), sampler->inside, index,
                      quote, channel->target, quote);
}

static int add_group(Document *doc)
{
    LIST_PUSH(doc->groups, (Group){0});
    return doc->groups.count - 1;
}

static void drop_last_group(Document *doc)
{
    Group *group = &doc->groups.items[--doc->groups.count];
    buffer_free(&group->xml);
    free(group->left_out.items);
}

static void add_take(Document *doc, const char *name, int group, float start, float end)
{
    LIST_PUSH(doc->takes, (ColladaTake){name ? xml_unescape(doc->arena, name) : NULL, group, start,
                                        .end = end});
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
        Group *own = &doc->groups.items[group];
        if (group && strcmp(buffer_text(&own->xml), buffer_text(&own[-1].xml)) == 0) {
            drop_last_group(doc);
            group--;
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
        const char *name = around->name ? around->name : around->id;
        labels[i] =
            name && depth < BY_NUMBER ? name : arena_format(doc->arena, "animation%d", index);
        pairs[i] = arena_format(doc->arena, "%s<%s", labels[i], channel->target);
    }
    Names names = names_build(doc->arena, pairs, count);
    for (int i = 0; i < count; i++) {
        if (!doc->channels.items[i].is_left_out && names_find(&names, pairs[i]) != i)
            return false;
    }
    return true;
}

static bool share_node(const ColladaChannel *a, const ColladaChannel *b)
{
    return strncmp(a->target, b->target, strcspn(a->target, "/(") + 1) == 0;
}

/* Whether the file moves several nodes, but those with one label never do. */
static bool labels_are_of_nodes(const Document *doc, const Names *labels)
{
    const ColladaChannel *channels = doc->channels.items;
    bool several = false;
    for (int i = 0; i < labels->count; i++) {
        if (!share_node(&channels[i], &channels[names_find(labels, labels->items[i])]))
            return false;
        several |= !share_node(&channels[i], channels);
    }
    return several;
}

/* Puts each run of channels that share a label into the first take that has none of its targets,
 * nor has a later take. */
static void stack_runs(const Document *doc, const char *const *labels, int *takes)
{
    int count = doc->channels.count, *first_free = ARENA_NEW(doc->arena, int, count);
    const char **all = ARENA_TAKE(doc->arena, const char *, count);
    for (int i = 0; i < count; i++)
        all[i] = doc->channels.items[i].target;
    Names targets = names_build(doc->arena, all, count);
    for (int start = 0, end = 0; start < count;) {
        int take = 0;
        for (; end < count && strcmp(labels[end], labels[start]) == 0; end++)
            take = MAX(take, first_free[names_find(&targets, all[end])]);
        for (; start < end; start++) {
            takes[start] = take;
            if (!doc->channels.items[start].is_left_out)
                first_free[names_find(&targets, all[start])] = take + 1;
        }
    }
}

/* With no clips, all animations play together. If two have one target they cannot, and the takes
 * are the outermost animations that separate them. Where those are of one node each, or none do,
 * the file has nothing but its order to say which belong together. */
static void infer_takes(Document *doc)
{
    int count = doc->channels.count, depth = 0, *takes = ARENA_TAKE(doc->arena, int, count);
    const char **labels = ARENA_TAKE(doc->arena, const char *, count);
    while (!label_channels(doc, depth, labels) && depth < BY_NUMBER)
        depth++;
    Names names = names_build(doc->arena, labels, count);
    for (int i = 0, take_count = 0; i < count; i++) {
        int first = names_find(&names, labels[i]);
        takes[i] = first < i ? takes[first] : take_count++;
    }
    bool is_by_order = depth == BY_NUMBER || labels_are_of_nodes(doc, &names);
    if (is_by_order)
        stack_runs(doc, labels, takes);
    for (int i = 0; i < count; i++) {
        if (takes[i] == doc->groups.count)
            add_take(doc, depth && !is_by_order ? labels[i] : NULL, add_group(doc), 0, INFINITY);
        add_to_group(doc, takes[i], i);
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
    for (int i = 0; i < doc->groups.count; i++)
        buffer_add_format(&out, "<animation name=''>%s%s</animation>", MARKER_CHANNEL,
                          buffer_text(&doc->groups.items[i].xml));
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
        mark_left_out(&doc, root);
        (takes.are_declared ? take_declared_clips : infer_takes)(&doc);
        takes.count = doc.takes.count;
        takes.items = arena_copy(arena, doc.takes.items, sizeof *takes.items * (size_t)takes.count);
        takes.regrouped = write_regrouped(&doc, file, root);
    }
    for (ColladaTake *take = takes.items; take && take < takes.items + takes.count; take++) {
        const Group *group = &doc.groups.items[take->group];
        take->left_out = names_build(arena, group->left_out.items, group->left_out.count);
    }
    while (doc.groups.count)
        drop_last_group(&doc);
    void *lists[] = {doc.animations.items, doc.channels.items, doc.clips.items,
                     doc.takes.items,      doc.groups.items,   doc.transforms.items};
    for (int i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    return takes;
}
