/*
 * Collector `cpuprofile`: the profiles of V8, as Node.js and Chrome write them.
 *
 * A file has a call tree, and a list of the nodes that were sampled with the time between them, in
 * microseconds. Without that list it has only each node's number of hits. Before 2016 the tree was
 * nested under "head", lines counted from 1, and the start and end were in seconds.
 * A node's "positionTicks" are not used, so a function has only the line that declares it.
 */
#include "base/sort.h"
#include "base/text.h"
#include "import/collector.h"
#include "import/json.h"
#include "v8/names.h"

#include <inttypes.h>

#define MICROSECOND 1e3
#define SECOND 1e9

enum event {
    CPU,
    IDLE
};

enum progress {
    UNVISITED,
    ON_PATH,
    HAS_STACK
};

typedef struct node {
    int64_t key; /* its id */
    const cJSON *json;
    uint32_t parent; /* PK_NONE at the top */
    uint32_t progress;
    uint32_t stack;
    uint32_t event;
    uint64_t hits;
} node;

typedef struct hit {
    uint64_t time;
    uint32_t node;
} hit;

typedef struct parser {
    pk_import *import;
    const cJSON *root;
    bool is_nested;
    PK_TABLE(node) nodes;
    pk_pool frame_keys; /* numbered as the frames are */
    pk_scratch scratch;
} parser;

static bool recognizes(pk_cursor head)
{
    return !pk_json_head_has(head, "traceEvents") &&
           ((pk_json_head_has(head, "nodes") && pk_json_head_has(head, "callFrame")) ||
            (pk_json_head_has(head, "head") && pk_json_head_has(head, "hitCount")) ||
            pk_json_head_has(head, "timeDeltas"));
}

/* ---- The call tree ---- */

static void add_node(parser *self, const cJSON *json, uint32_t parent)
{
    const cJSON *given = pk_json_member(json, "id");
    int64_t id = given || !self->is_nested ? pk_json_integer(self->import, given, "\"id\"")
                                           : -(int64_t)self->nodes.count;
    bool added;
    node *row = pk_table_put(&self->nodes, &id, &added);
    if (!added)
        pk_import_fail(self->import, "the id %" PRId64 " is used twice", id);
    *row = (node){.key = id, .json = json, .parent = parent};
}

static const cJSON *children_of(parser *self, const cJSON *json)
{
    return pk_json_member(json, "children") ? pk_json_rows(self->import, json, "children") : NULL;
}

static void list_nested_nodes(parser *self)
{
    pk_import_set_place(self->import, "node");
    add_node(self, pk_json_member(self->root, "head"), PK_NONE);
    for (uint32_t i = 0; i < self->nodes.count; i++) {
        self->import->position = i;
        for (const cJSON *child = children_of(self, self->nodes.rows[i].json);
             child && !self->import->error; child = child->next)
            add_node(self, child, i);
    }
}

/* PK_NONE if the import has failed. */
static uint32_t find_node(parser *self, const cJSON *json)
{
    int64_t id = pk_json_integer(self->import, json, "a node's id");
    const node *found = pk_table_find(&self->nodes, &id);
    if (!found)
        pk_import_fail(self->import, "there is no node with the id %" PRId64, id);
    return self->import->error ? PK_NONE : (uint32_t)(found - self->nodes.rows);
}

static void link_nodes(parser *self, uint32_t parent, uint32_t child)
{
    if (self->import->error)
        return;
    node *row = &self->nodes.rows[child];
    if (row->parent != PK_NONE && row->parent != parent)
        pk_import_fail(self->import, "the node with the id %" PRId64 " has two parents", row->key);
    row->parent = parent;
}

static void list_nodes(parser *self)
{
    pk_import *import = self->import;
    const cJSON *json = pk_json_rows(import, self->root, "nodes");
    pk_import_set_place(import, "node");
    for (; json && !import->error; json = json->next, import->position++)
        add_node(self, json, PK_NONE);
    for (uint32_t i = 0; i < self->nodes.count && !import->error; i++) {
        import->position = i;
        json = self->nodes.rows[i].json;
        for (const cJSON *child = children_of(self, json); child; child = child->next)
            link_nodes(self, i, find_node(self, child));
        if (pk_json_member(json, "parent"))
            link_nodes(self, find_node(self, pk_json_member(json, "parent")), i);
    }
}

static uint32_t frame_of(parser *self, const char *name, const char *url, uint32_t line)
{
    self->scratch.count = 0;
    pk_text_append(&self->scratch, "%u %zu %s%s", line, strlen(name), name, url);
    uint32_t frame = pk_pool_number(&self->frame_keys, self->scratch.rows, self->scratch.count);
    if (frame < self->import->frames.count)
        return frame;

    PK_AUTO_FREE char *file = pk_v8_file(url);
    PK_AUTO_FREE char *anonymous = pk_v8_anonymous(file, line);
    pk_symbol symbol = {.name = *name ? name : anonymous, .file = file};
    symbol.line = symbol.start_line = *file ? line : 0;
    uint32_t kind = *file ? PK_FRAME_JIT : *name == '(' ? PK_FRAME_SYNTHETIC : 0;
    return pk_import_add_symbol(self->import, *file ? file : "[v8]", symbol, kind);
}

/* Its parent has its stack already. */
static void give_stack(parser *self, node *row)
{
    const cJSON *call_frame = pk_json_member(row->json, "callFrame");
    const cJSON *code = call_frame ? call_frame : row->json;
    if (!pk_json_member(code, "functionName"))
        pk_import_fail(self->import, "it has no \"functionName\"");
    const char *name = pk_json_text(self->import, code, "functionName");
    const char *url = pk_json_text(self->import, code, "url");
    uint32_t line = pk_json_line(code, "lineNumber", call_frame ? 0 : 1);
    row->progress = HAS_STACK;
    row->event = !*url && strcmp(name, "(idle)") == 0 ? IDLE : CPU;
    row->stack = row->parent == PK_NONE ? PK_IMPORT_ROOT : self->nodes.rows[row->parent].stack;
    if (row->parent != PK_NONE || strcmp(name, "(root)") != 0)
        row->stack = pk_import_call(self->import, row->stack, frame_of(self, name, url, line));
}

static void give_stacks(parser *self)
{
    node *nodes = self->nodes.rows;
    PK_AUTO_VECTOR pk_indexes path = {0};
    for (uint32_t i = 0; i < self->nodes.count && !self->import->error; i++) {
        uint32_t at = i;
        for (; at != PK_NONE && nodes[at].progress == UNVISITED; at = nodes[at].parent)
            nodes[*pk_push(&path, at)].progress = ON_PATH;
        self->import->position = at;
        if (at != PK_NONE && nodes[at].progress == ON_PATH)
            pk_import_fail(self->import, "it is its own caller, so the nodes form a cycle");
        while (path.count && !self->import->error) {
            self->import->position = path.rows[--path.count];
            give_stack(self, &nodes[self->import->position]);
        }
    }
}

/* ---- Samples ---- */

static void add_events(pk_import *import, bool has_times)
{
    const char *unit = has_times ? "ns" : "count";
    pk_import_add_event(import, has_times ? "cpu" : "samples", unit,
                        has_times ? PK_EVENT_APPROXIMATE : 0);
    if (has_times)
        import->events.rows[CPU].record.description = "V8 also counts calls that block";
    pk_import_add_event(import, "idle", unit, 0);
}

/* A sample weighs the time since the one before it. V8 writes some of them out of order. */
static void add_timed_samples(parser *self, const cJSON *sample, const char *times_name)
{
    pk_import *import = self->import;
    bool are_deltas = strcmp(times_name, "timeDeltas") == 0;
    double start = pk_json_number_or_0(self->import, self->root, "startTime") *
                   (self->is_nested ? SECOND : MICROSECOND);
    const cJSON *given = pk_json_rows(import, self->root, times_name);
    PK_AUTO_VECTOR PK_VECTOR(hit) hits = {0};
    pk_import_set_place(import, "sample");
    for (double time = 0; sample && given && !import->error; import->position++) {
        double value = pk_json_number(import, given, "its time") * MICROSECOND;
        time = are_deltas ? time + value : value - start;
        pk_push(&hits, (hit){pk_json_nanoseconds(import, PK_MAX(time, 0), "its time"),
                             find_node(self, sample)});
        sample = sample->next;
        given = given->next;
    }
    /* The nested form may have one more time, for the end. */
    if (sample || (given && are_deltas))
        pk_import_fail(import, "\"samples\" and \"%s\" differ in length", times_name);
    pk_import_leave_place(import);

    pk_sort_by_number(&hits, time, NULL);
    add_events(import, true);
    import->is_timed = true;
    uint64_t previous = 0;
    for (uint32_t i = 0; i < hits.count && !import->error; previous = hits.rows[i++].time) {
        const node *row = &self->nodes.rows[hits.rows[i].node];
        pk_import_add_sample(import, (pk_import_sample){previous, hits.rows[i].time - previous, 1,
                                                        row->event, .stack = row->stack});
    }
    import->duration = PK_MAX(import->duration, previous);
}

static void count_hits(parser *self, const cJSON *sample)
{
    pk_import *import = self->import;
    pk_import_set_place(import, sample ? "sample" : "node");
    for (uint32_t i = 0; !sample && i < self->nodes.count; import->position = ++i) {
        const cJSON *given = pk_json_member(self->nodes.rows[i].json, "hitCount");
        int64_t hits = given ? pk_json_integer(import, given, "\"hitCount\"") : 0;
        if (hits < 0)
            pk_import_fail(import, "\"hitCount\" is negative");
        self->nodes.rows[i].hits = (uint64_t)hits;
    }
    for (; sample && !import->error; sample = sample->next, import->position++) {
        uint32_t index = find_node(self, sample);
        if (index != PK_NONE)
            self->nodes.rows[index].hits++;
    }
    pk_import_leave_place(import);
}

/* Each hit gets an equal part of the duration, if that is known. */
static void add_hits(parser *self)
{
    pk_import *import = self->import;
    long double all = 0;
    PK_EACH (row, &self->nodes)
        all += row->hits;
    add_events(import, import->duration > 0);
    long double so_far = 0;
    uint64_t previous = 0;
    PK_EACH (row, &self->nodes) {
        so_far += row->hits;
        uint64_t end = row->hits ? (uint64_t)(import->duration * so_far / all + 0.5L) : previous;
        pk_import_add_sample(
            import, (pk_import_sample){.weight = import->duration ? end - previous : row->hits,
                                       .count = row->hits,
                                       .event = row->event,
                                       .stack = row->stack});
        previous = end;
    }
}

static void add_samples(parser *self)
{
    pk_import *import = self->import;
    pk_import_leave_place(import);
    double length = pk_json_number_or_0(self->import, self->root, "endTime") -
                    pk_json_number_or_0(self->import, self->root, "startTime");
    import->duration = pk_json_nanoseconds(
        import, PK_MAX(length, 0) * (self->is_nested ? SECOND : MICROSECOND), "the duration");
    const cJSON *first =
        pk_json_member(self->root, "samples") ? pk_json_rows(import, self->root, "samples") : NULL;
    const char *times = pk_json_member(self->root, "timeDeltas") ? "timeDeltas" : "timestamps";
    if (first && pk_json_member(self->root, times)) {
        add_timed_samples(self, first, times);
    } else {
        count_hits(self, first);
        add_hits(self);
    }
    if (!import->error && !import->events.rows[IDLE].count)
        import->events.count = IDLE;
}

static void parse(pk_import *import, pk_cursor content)
{
    PK_AUTO_JSON cJSON *root = pk_json_parse(import, content);
    /* The inspector protocol's reply has the profile as a member. */
    const cJSON *member = pk_json_member(root, "profile");
    parser self = {.import = import, .root = member ? member : root};
    self.is_nested = pk_json_member(self.root, "head") != NULL;
    if (self.is_nested)
        list_nested_nodes(&self);
    else
        list_nodes(&self);
    give_stacks(&self);
    if (!import->error)
        add_samples(&self);
    pk_table_clear(&self.nodes);
    pk_pool_clear(&self.frame_keys);
    pk_vector_clear(&self.scratch);
}

static const pk_import_format FORMAT = {
    .size_limit = PK_JSON_SIZE_LIMIT, .is_text = true, .recognizes = recognizes, .parse = parse};

PK_IMPORT_PLUGIN(FORMAT, "cpuprofile", "V8's .cpuprofile",
                 "The .cpuprofile files of Node.js and Chrome");
