/* The frames of history. There are many records, so each field holds a number for all of a frame's
 * actors of one character. Recipes name clips and layers by number, so history is kept only if
 * those are as they were. */
#include <string.h>

#include "history/history.h"
#include "history/history_frame.h"
#include "save/parts.h"
#include "world/actor.h"

_Static_assert(OP_BLEND == 4 && OP_ROTATIONS == 8, "saves hold these numbers");

static const SavedMember RECORD[] = {
    MEMBER("id", ActorRecord, id, AS_U32, 1, 0),
    MEMBER("teleports", ActorRecord, teleports, AS_U32, 1, 0),
    MEMBER("op_count", ActorRecord, op_count, AS_I32, 1, 0),
    MEMBER("character", ActorRecord, character, AS_I32, 1, 0),
    {0},
};

static const SavedMember OP[] = {
    MEMBER("op", Op, kind, AS_I16, 1, 0),
    MEMBER("layer", Op, layer, AS_I16, 1, 0),
    MEMBER("index", Op, index, AS_I32, 1, 0),
    MEMBER("time", Op, time, AS_FLOAT, 1, 1e38),
    MEMBER("weight", Op, weight, AS_FLOAT, 1, 1e38),
    {0},
};

static const SavedMember SETS = {"sets", 0, AS_U8, 1, PHYSICS_SETS},
                         POSES = {"poses", 0, AS_I32, 1, 0};

/* The parts of a body after its recipe. Each is gathered from a character's records into a run. */
enum { PART_LIVE, PART_SWITCHES, PART_LATCHED, PART_RESULTS, PARTS = PART_RESULTS + PHYSICS_SETS };

static SavedMember part_member(const Character *character, int part)
{
    if (part == PART_LIVE)
        return (SavedMember){"live_numbers", 0, AS_DOUBLE, character->hitboxes.live_cell_count, 0};
    if (part == PART_SWITCHES)
        return (SavedMember){"switches", 0, AS_BOOL, character->hitboxes.switch_count, 0};
    if (part == PART_LATCHED)
        return (SavedMember){NULL, 0, AS_FLOAT,
                             (int)(character->rigging.latched_size / sizeof(float)), 0};
    return (SavedMember){part == PART_RESULTS ? "physics" : "cosmetic", 0, AS_FLOAT,
                         RESULT_FLOATS * character->physics[part - PART_RESULTS].result_count, 0};
}

static size_t part_size(const SavedMember *member)
{
    size_t each = member->type == AS_DOUBLE ? sizeof(double)
                  : member->type == AS_BOOL ? sizeof(bool)
                                            : sizeof(float);
    return each * (size_t)member->width;
}

/* NULL if the record is another character's, or lacks the part. */
static const void *part_in(const HistoryFrame *frame, const ActorRecord *record, int character,
                           int part)
{
    if (record->character != character)
        return NULL;
    RecordBody body = record_body(frame, record);
    return part == PART_LIVE       ? (const void *)body.live_numbers
           : part == PART_SWITCHES ? (const void *)body.switches
           : part == PART_LATCHED  ? body.latched
                                   : body.results[part - PART_RESULTS];
}

static uint32_t character_layout_hash(uint32_t hash, const Character *character)
{
    hash =
        layout_hash_names(layout_hash_string(hash, character->name), &character->graph.layer_names);
    hash = layout_hash_names(hash, &character->hitboxes.names);
    for (int i = 0; i < character->clip_count; i++)
        hash = layout_hash_string(hash, character->clip_names[i]);
    for (int part = 0; part < PARTS; part++) {
        if (part != PART_LATCHED)
            hash = layout_hash_number(hash, part_member(character, part).width);
    }
    return hash;
}

static uint32_t history_layout_hash(const WorldDefinition *definition)
{
    uint32_t hash = 0;
    for (int i = 0; i < definition->character_names.count; i++)
        hash = character_layout_hash(hash, &definition->characters[i]);
    return hash;
}

typedef LIST(SharedPose *) SharedPoseList;

typedef struct {
    Buffer *out;
    const WorldDefinition *definition;
    SharedPoseList poses; /* of all the frames, each once, by address */
    Buffer run;
} HistoryWriter;

static int compare_addresses(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t) * (SharedPose *const *)left,
              b = (uintptr_t) * (SharedPose *const *)right;
    return (a > b) - (a < b);
}

static void put_poses(HistoryWriter *writer, HistoryFrame *const *frames, int count)
{
    SharedPoseList *poses = &writer->poses;
    for (int i = 0; i < count; i++) {
        for (int slot = 1; slot <= frames[i]->pool.poses.count; slot++)
            LIST_PUSH(*poses, history_frame_shared_pose(frames[i], slot));
    }
    if (poses->count)
        qsort(poses->items, (size_t)poses->count, sizeof(SharedPose *), compare_addresses);
    int distinct = 0;
    for (int i = 0; i < poses->count; i++) {
        SharedPose *shared = poses->items[i];
        if (distinct && shared == poses->items[distinct - 1])
            continue;
        poses->items[distinct++] = shared;
        size_t opened = node_open(writer->out, "pose");
        put_integer(writer->out, "character", shared->character);
        pose_put(writer->out, writer->definition->characters[shared->character].skeleton,
                 shared->rows);
        node_close(writer->out, opened);
    }
    poses->count = distinct;
}

static StridedArray take_run(Buffer *run, size_t item_size)
{
    StridedArray span = {run->data, item_size, (int)(run->size / item_size)};
    run->size = 0;
    return span;
}

static void put_slots(HistoryWriter *writer, const HistoryFrame *frame)
{
    for (int slot = 1; slot <= frame->pool.poses.count; slot++) {
        SharedPose *shared = history_frame_shared_pose(frame, slot);
        SharedPose **found = bsearch(&shared, writer->poses.items, (size_t)writer->poses.count,
                                     sizeof(SharedPose *), compare_addresses);
        buffer_add_u32(&writer->run, (uint32_t)(found - writer->poses.items) + 1);
    }
    put_integer(writer->out, "pose_count", frame->pool.poses.count);
    put_member(writer->out, &POSES, take_run(&writer->run, sizeof(int32_t)));
}

static void put_bodies(HistoryWriter *writer, const HistoryFrame *frame, int index)
{
    const Character *character = &writer->definition->characters[index];
    size_t opened = node_open(writer->out, character->name);
    for (int part = 0; part < PARTS; part++) {
        SavedMember member = part_member(character, part);
        if (!member.width)
            continue;
        for (int i = 0; i < frame->records.count; i++) {
            const void *from = part_in(frame, &frame->records.items[i], index, part);
            if (from)
                buffer_add(&writer->run, from, part_size(&member));
        }
        StridedArray span = take_run(&writer->run, part_size(&member));
        if (part == PART_LATCHED)
            stages_put(writer->out, &character->rigging, span);
        else
            put_member(writer->out, &member, span);
    }
    node_close(writer->out, opened);
}

static StridedArray placements_of(const ActorRecord *records, int count)
{
    return (StridedArray){count ? &records->placement : NULL, sizeof(ActorRecord), count};
}

static int compare_despawns(const void *left, const void *right)
{
    const DespawnRecord *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* In the order of their ids. */
static void put_despawns(Buffer *out, const HistoryFrame *frame)
{
    LIST(DespawnRecord) sorted = {0};
    LIST_COPY(sorted, frame->despawns);
    if (sorted.count)
        qsort(sorted.items, (size_t)sorted.count, sizeof *sorted.items, compare_despawns);
    for (int i = 0; i < sorted.count; i++) {
        size_t opened = node_open(out, "departure");
        put_integer(out, "id", sorted.items[i].id);
        put_text(out, "name", (const char *)frame->bytes.data + sorted.items[i].name);
        node_close(out, opened);
    }
    free(sorted.items);
}

static void put_frame(HistoryWriter *writer, const HistoryFrame *frame)
{
    Buffer *out = writer->out;
    const ActorRecord *records = frame->records.items;
    int count = frame->records.count;
    put_slots(writer, frame);
    put_integer(out, "count", count);
    put_members(out, RECORD, ARRAY(records, count));
    placement_put(out, "placement", placements_of(records, count));
    for (int i = 0; i < count; i++)
        buffer_add_byte(&writer->run, (uint8_t)records[i].sets);
    put_member(out, &SETS, take_run(&writer->run, 1));
    for (int i = 0; i < count; i++)
        buffer_add(&writer->run, record_body(frame, &records[i]).recipe.ops,
                   sizeof(Op) * (size_t)records[i].op_count);
    put_members(out, OP, take_run(&writer->run, sizeof(Op)));
    size_t bodies = node_open(out, "bodies");
    for (int i = 0; i < writer->definition->character_names.count; i++)
        put_bodies(writer, frame, i);
    node_close(out, bodies);
    put_despawns(out, frame);
}

/* Frames from before a reload need a script that is no longer there, so they are left out. */
void history_put(Buffer *out, const History *history, const WorldDefinition *definition)
{
    int count = 0;
    while (history_frame_at(history, count) && history_frame_at(history, count)->definition_ref ==
                                                   history_frame_at(history, 0)->definition_ref)
        count++;
    if (!count)
        return;
    HistoryFrame *const *frames = history->frames.items + history->frames.count - count;
    HistoryWriter writer = {.out = out, .definition = definition};
    put_integer(out, "shape", history_layout_hash(definition));
    put_integer(out, "first_tick", frames[0]->tick);
    put_poses(&writer, frames, count);
    for (int i = 0; i < count; i++) {
        size_t opened = node_open(out, "page");
        put_frame(&writer, frames[i]);
        node_close(out, opened);
    }
    free(writer.poses.items);
    buffer_free(&writer.run);
}

typedef struct {
    const WorldDefinition *definition;
    SharedPoseList poses;
    Arena *scratch;
    bool fits;
} HistoryReader;

/* The reader has a reference to each. */
static void get_poses(Fields node, HistoryReader *reader)
{
    for (Fields saved; node_next(&node, "pose", &saved, NULL);) {
        int last = reader->definition->character_names.count - 1;
        int character = (int)get_integer(saved, "character", 0, last);
        if (node.fault->found)
            return;
        const Skeleton *skeleton = reader->definition->characters[character].skeleton;
        SharedPose *shared = memory_new(sizeof *shared + pose_size(skeleton));
        shared->references = 1;
        shared->character = character;
        pose_get(saved, skeleton, shared->rows);
        LIST_PUSH(reader->poses, shared);
    }
}

static void get_slots(Fields node, const HistoryReader *reader, HistoryFrame *frame)
{
    int count = get_count(node, "pose_count");
    int32_t *numbers = ARENA_TAKE(reader->scratch, int32_t, count);
    get_member(node, &POSES, ARRAY(numbers, count));
    for (int i = 0; i < count; i++) {
        bool exists = numbers[i] >= 1 && numbers[i] <= reader->poses.count;
        if (node_require(node, exists, POSES.key) && exists)
            history_frame_hold_pose(frame, reader->poses.items[numbers[i] - 1]);
    }
}

static bool op_is_valid(const Op *op, const HistoryFrame *frame, const ActorRecord *record)
{
    const Character *character = record_character(frame, record);
    if (op->layer < (op->kind == OP_LAYER ? 0 : NO_LAYER) ||
        op->layer >= character->graph.layer_names.count)
        return false;
    if (op->kind == OP_SAMPLE)
        return op->index >= 0 && op->index < character->clip_count && op->time >= 0;
    if (op_names_slot(op))
        return op->index >= 1 && op->index <= frame->pool.poses.count &&
               history_frame_shared_pose(frame, op->index)->character == record->character;
    return op->kind >= 0 && op->kind <= OP_LAYER;
}

/* Runs it on a stack that holds only whether each entry is the result of a blend. */
static bool recipe_is_valid(const Op *ops, const HistoryFrame *frame, const ActorRecord *record,
                            bool *blended)
{
    int height = 0;
    for (const Op *op = ops; op < ops + record->op_count; op++) {
        int needed = op->kind == OP_ADD         ? 2
                     : op->kind == OP_ROTATIONS ? height > 0
                                                : op->kind > OP_BLEND;
        if (!op_is_valid(op, frame, record) || height < needed ||
            (needed && !(blended[height - 1] && blended[height - needed])) ||
            (op->kind == OP_BLEND && (op->index < 1 || op->index > height)))
            return false;
        if (op->kind == OP_BLEND)
            height -= op->index;
        if (op->kind <= OP_BLEND)
            blended[height++] = op->kind == OP_BLEND;
        else if (op->kind == OP_ADD || op->kind == OP_LAYER)
            height--;
    }
    return !height || blended[height - 1];
}

static bool records_are_valid(const ActorRecord *records, int count,
                              const WorldDefinition *definition)
{
    for (int i = 0; i < count; i++) {
        const ActorRecord *record = &records[i];
        if (record->id <= (i ? records[i - 1].id : 0) || record->character < 0 ||
            record->character >= definition->character_names.count || record->op_count < 0 ||
            record->op_count > definition->characters[record->character].graph.max_ops)
            return false;
    }
    return true;
}

static void get_records(Fields node, const HistoryReader *reader, HistoryFrame *frame)
{
    int count = get_count(node, "count");
    ActorRecord *records = ARENA_NEW(reader->scratch, ActorRecord, count);
    uint8_t *sets = ARENA_TAKE(reader->scratch, uint8_t, count);
    get_members(node, RECORD, ARRAY(records, count));
    placement_get(node, "placement", placements_of(records, count));
    get_member(node, &SETS, ARRAY(sets, count));
    size_t op_count = 0;
    for (int i = 0; i < count; i++)
        op_count += (size_t)MAX(records[i].op_count, 0);
    if (!node_require(node, records_are_valid(records, count, reader->definition), "id") ||
        !node_require(node, op_count <= node.fields.size, "op_count"))
        return;
    Op *ops = ARENA_TAKE(reader->scratch, Op, op_count);
    bool *stack = ARENA_TAKE(reader->scratch, bool, op_count);
    get_members(node, OP, ARRAY(ops, (int)op_count));
    for (int i = 0; i < count; ops += records[i++].op_count) {
        records[i].sets = sets[i] & 3;
        if (node_require(node, recipe_is_valid(ops, frame, &records[i], stack), "op"))
            history_frame_add_record(frame, records[i], ops);
    }
}

static void get_bodies(Fields node, HistoryReader *reader, HistoryFrame *frame, int index)
{
    const Character *character = &reader->definition->characters[index];
    for (int part = 0; part < PARTS; part++) {
        SavedMember member = part_member(character, part);
        size_t size = part_size(&member);
        StridedArray span = {.stride = size};
        for (int i = 0; size && i < frame->records.count; i++)
            span.count += part_in(frame, &frame->records.items[i], index, part) != NULL;
        if (!span.count)
            continue;
        const char *next = span.first = arena_zeroed(reader->scratch, size * (size_t)span.count);
        if (part == PART_LATCHED)
            reader->fits &= stages_get(node, &character->rigging, span);
        else
            get_member(node, &member, span);
        for (int i = 0; i < frame->records.count; i++) {
            void *to = (void *)part_in(frame, &frame->records.items[i], index, part);
            if (!to)
                continue;
            memcpy(to, next, size);
            next += size;
        }
    }
}

static void get_frame(Fields node, HistoryReader *reader, HistoryFrame *frame)
{
    ArenaMark mark = arena_mark(reader->scratch);
    get_slots(node, reader, frame);
    get_records(node, reader, frame);
    Fields bodies = get_node(node, "bodies");
    for (int i = 0; i < reader->definition->character_names.count; i++)
        get_bodies(get_node(bodies, reader->definition->characters[i].name), reader, frame, i);
    int64_t id = 0;
    for (Fields saved; node_next(&node, "departure", &saved, NULL);) {
        const char *name = get_text(saved, "name");
        id = get_integer(saved, "id", id + 1, UINT32_MAX);
        history_frame_add_despawn(frame, (uint32_t)id, name ? name : "");
    }
    arena_rewind(reader->scratch, mark);
}

/* Each of its actors must go on as the same character, or have left its name. */
static bool leads_to(const HistoryFrame *frame, const HistoryFrame *next)
{
    for (int i = 0; i < frame->records.count; i++) {
        const ActorRecord *record = &frame->records.items[i],
                          *later = history_frame_find(next, record->id);
        if (later ? later->character != record->character
                  : history_frame_find_despawn(frame, record->id) < 0)
            return false;
    }
    return true;
}

static bool is_continuous(const History *history, const HistoryFrame *present)
{
    const HistoryFrame *newest = history_frame_at(history, 0);
    bool valid = newest && newest->tick == present->tick && leads_to(newest, present);
    for (int i = 0; valid && i < present->records.count; i++)
        valid = history_frame_find(newest, present->records.items[i].id) != NULL;
    for (int i = 1; valid && i < history->frames.count; i++)
        valid = leads_to(history->frames.items[i - 1], history->frames.items[i]);
    return valid;
}

void history_get(Fields node, World *world)
{
    const HistoryFrame *present = history_frame_at(&world->history, 0);
    if (!present || !node.fields.size ||
        !layout_hash_matches(node, history_layout_hash(world->definition)))
        return;
    HistoryReader reader = {world->definition, .scratch = world_scratch(world), .fits = true};
    History history = {0};
    int64_t tick = get_integer(node, "first_tick", 0, world->tick);
    get_poses(node, &reader);
    for (Fields rest = node, saved; node_next(&rest, "page", &saved, NULL);) {
        LIST_PUSH(history.frames, history_frame_new(present->definition_ref, tick++));
        get_frame(saved, &reader, history_frame_at(&history, 0));
    }
    for (int i = 0; i < reader.poses.count; i++) {
        if (!--reader.poses.items[i]->references)
            free(reader.poses.items[i]);
    }
    free(reader.poses.items);
    if (node_require(node, is_continuous(&history, present), "history") && reader.fits)
        history_share(&world->history, &history);
    history_drop(&history);
}
