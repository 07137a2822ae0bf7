#include "jitdump.h"

#include "base/sort.h"
#include "lines.h"

#include <sys/stat.h>

enum {
    MAGIC = 0x4a695444,
    FILE_HEADER_SIZE = 40,
    FLAG_CYCLE_TIMES = 1,
    RECORD_HEADER_SIZE = 16,
    LOAD_FIELDS_SIZE = 56, /* up to the name */
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
    USUAL_RECORD_HEAD = 512,
    NAME_LIMIT = 1 << 20,
    LINES_LIMIT = 16 << 20,
    /*
     * V8 and LLVM add the size of an ELF header to the address of each line, to suit `perf inject`.
     * Other runtimes do not, and show it with a line in the first bytes of some function.
     */
    LINE_SHIFT = 64,
    GRANULE = 4,
    GRANULES_PER_WORD = 64,
    /* Tracking stops past this much code: an allowance, and so much for each piece. */
    TRACKED_ALLOWANCE = 64 << 20,
    TRACKED_PER_PIECE = 16 << 10
};

/* ---- Reading ---- */

/* Marks the code's memory as used, and returns whether any of it may have been already. */
static bool mark_used(jitdump *self, const jitdump_code *code)
{
    uint64_t allowed = TRACKED_ALLOWANCE + (uint64_t)self->code.count * TRACKED_PER_PIECE;
    self->untracked |= code->size > allowed - self->tracked_size;
    if (self->untracked)
        return true;
    self->tracked_size += code->size;

    bool reused = false;
    uint64_t granule = code->start / GRANULE;
    uint64_t left = (code->size + GRANULE - 1) / GRANULE;
    while (left) {
        uint64_t word = granule / GRANULES_PER_WORD;
        uint64_t count = PK_MIN(left, GRANULES_PER_WORD - granule % GRANULES_PER_WORD);
        uint64_t mask = UINT64_MAX >> (GRANULES_PER_WORD - count) << granule % GRANULES_PER_WORD;
        uint64_t *used = &pk_table_put(&self->used_memory, &word, NULL)->granules;
        reused |= (*used & mask) != 0;
        *used |= mask;
        granule += count;
        left -= count;
    }
    return reused;
}

static void add_code(jitdump *self, jitdump_code code, uint64_t index)
{
    /* Threads read the clock before they take their turn at the file. */
    if (self->code.count)
        code.time = PK_MAX(code.time, self->code.rows[self->code.count - 1].time);
    if (mark_used(self, &code))
        pk_push(&self->reuses, (jitdump_reuse){code.time});
    pk_table_put(&self->code_by_index, &index, NULL)->code = self->code.count;
    pk_push(&self->code, code);
}

/* Each of these three gets a cursor that is past the record's header, and may fail it. */
static void read_load(jitdump *self, pk_cursor *record, uint64_t time, uint32_t record_size)
{
    pk_cursor_bytes(record, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid, vma */
    jitdump_code code = {.time = time};
    code.start = pk_cursor_u64(record);
    code.size = pk_cursor_u64(record);
    uint64_t index = pk_cursor_u64(record);
    const char *name = pk_cursor_text(record);
    if (record->failed)
        return;
    code.name = pk_arena_text(&self->names, name, strlen(name));
    uint64_t head = LOAD_FIELDS_SIZE + strlen(name) + 1;
    code.bytes = code.size <= record_size - head ? self->next_record + head : 0;
    __auto_type waiting = pk_table_find(&self->waiting_lines, &code.start);
    if (waiting) {
        code.lines = waiting->record;
        waiting->record = 0;
    }
    add_code(self, code, index);
}

static void read_move(jitdump *self, pk_cursor *record, uint64_t time)
{
    pk_cursor_bytes(record, 2 * sizeof(uint32_t) + 2 * sizeof(uint64_t)); /* ..., old address */
    uint64_t start = pk_cursor_u64(record);
    uint64_t size = pk_cursor_u64(record);
    uint64_t index = pk_cursor_u64(record);
    __auto_type moved = pk_table_find(&self->code_by_index, &index);
    if (record->failed || !moved)
        return;
    const jitdump_code *old = &self->code.rows[moved->code];
    add_code(self, (jitdump_code){time, start, size, old->name, old->lines, 0}, index);
}

static void note_lines(jitdump *self, pk_cursor *record)
{
    uint64_t start = pk_cursor_u64(record);
    if (!pk_cursor_u64(record)) /* their number */
        return;
    self->has_exact_lines |= pk_cursor_u64(record) - start < LINE_SHIFT;
    pk_table_put(&self->waiting_lines, &start, NULL)->record = self->next_record;
}

/* Looks at no more than `head` bytes of it. False if those were not enough. */
static bool read_record(jitdump *self, size_t head)
{
    pk_cursor record = window_read(&self->file, self->next_record, head);
    uint32_t type = pk_cursor_u32(&record);
    uint32_t size = pk_cursor_u32(&record);
    uint64_t time = pk_cursor_u64(&record);
    if (type == RECORD_LOAD)
        read_load(self, &record, time, size);
    else if (type == RECORD_MOVE)
        read_move(self, &record, time);
    else if (type == RECORD_LINES)
        note_lines(self, &record);
    return !record.failed;
}

static pk_error *read_header(jitdump *self)
{
    pk_cursor header = window_read(&self->file, 0, FILE_HEADER_SIZE);
    uint32_t magic = pk_cursor_u32(&header);
    pk_cursor_u32(&header); /* the version: both have this layout */
    uint32_t size = pk_cursor_u32(&header);
    self->machine = pk_cursor_u32(&header);
    pk_cursor_bytes(&header, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* padding, pid, time */
    self->has_cycle_times = pk_cursor_u64(&header) & FLAG_CYCLE_TIMES;
    if (header.failed)
        return NULL; /* the runtime has not flushed it yet */
    if (magic != MAGIC || size < FILE_HEADER_SIZE)
        return pk_fail("not a little-endian jitdump");
    self->next_record = size;
    return NULL;
}

static uint64_t file_size(const jitdump *self)
{
    struct stat status;
    return fstat(self->file.fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static uint32_t size_of_record(jitdump *self, uint64_t offset)
{
    pk_cursor header = window_read(&self->file, offset + sizeof(uint32_t), sizeof(uint32_t));
    return pk_cursor_u32(&header);
}

pk_error *jitdump_update(jitdump *self)
{
    if (self->damaged)
        return NULL;
    uint64_t end = file_size(self);
    pk_error *error = self->next_record ? NULL : read_header(self);
    while (!error && self->next_record && self->next_record + RECORD_HEADER_SIZE <= end) {
        uint32_t size = size_of_record(self, self->next_record);
        if (self->next_record + size > end)
            break;
        if (read_record(self, PK_MIN(size, USUAL_RECORD_HEAD)) ||
            read_record(self, PK_MIN(size, NAME_LIMIT)))
            self->next_record += size;
        else
            error = pk_fail("offset 0x%llx: a record is damaged, so the rest is not read",
                            (unsigned long long)self->next_record);
    }
    self->damaged = error;
    return error;
}

bool jitdump_is_cut(jitdump *self)
{
    return !self->damaged && (!self->next_record || self->next_record < file_size(self));
}

uint64_t jitdump_last_reuse(const jitdump *self, uint64_t time)
{
    uint32_t past = pk_count_up_to(&self->reuses, time, time);
    return past ? self->reuses.rows[past - 1].time : 0;
}

/* ---- Answering ---- */

/* The file's name lives until the next call, or until the window is used again. */
static void find_line(jitdump *self, const jitdump_code *code, uint64_t address, pk_symbol *symbol)
{
    size_t size = PK_MIN(size_of_record(self, code->lines), LINES_LIMIT);
    pk_cursor record = window_read(&self->file, code->lines, size);
    pk_cursor_bytes(&record, RECORD_HEADER_SIZE);
    uint64_t base = pk_cursor_u64(&record) + (self->has_exact_lines ? 0 : LINE_SHIFT);
    uint64_t count = pk_cursor_u64(&record);
    lines_find((line_entries){record, count, base}, address - code->start, symbol, &self->scratch);
}

typedef struct timed_question {
    uint64_t time;
    uint32_t index;
} timed_question;

static void load_until(const jitdump *self, naming *questions, uint64_t time, uint32_t *next)
{
    for (; *next < self->code.count && self->code.rows[*next].time <= time; ++*next)
        naming_add_code(questions, self->code.rows[*next].start, self->code.rows[*next].size,
                        *next);
}

/* Replays the log, and notes which code holds each question's address when its time comes. */
static uint32_t *replay(const jitdump *self, naming *questions, bool by_time, uint64_t until)
{
    pk_array asked = questions->lookup->questions;
    PK_AUTO_VECTOR PK_VECTOR(timed_question) order = {0};
    for (uint32_t i = 0; i < asked.count; i++) {
        uint64_t time = by_time ? PK_ROW(pk_question, asked, i)->time : until;
        pk_push(&order, (timed_question){PK_MIN(time, until), i});
    }
    pk_sort_by_number(&order, time, NULL);

    uint32_t *code_at = pk_allocate(asked.count, sizeof *code_at);
    uint32_t next = 0;
    naming_reset(questions);
    PK_EACH (question, &order) {
        load_until(self, questions, question->time, &next);
        code_at[question->index] = naming_address(questions, question->index)->last;
    }
    load_until(self, questions, until, &next);
    return code_at;
}

uint32_t jitdump_answer(jitdump *self, naming *questions, bool by_time, uint64_t until)
{
    const pk_lookup *lookup = questions->lookup;
    PK_AUTO_FREE uint32_t *code_at = replay(self, questions, by_time, by_time ? until : UINT64_MAX);
    uint32_t ambiguous = 0;
    for (uint32_t i = 0; i < lookup->questions.count; i++) {
        const sampled_address *sampled = naming_address(questions, i);
        /* Code may start to run just before it is logged. */
        uint32_t index = code_at[i] == PK_NONE ? sampled->first : code_at[i];
        if (questions->answered[i] || index == PK_NONE || !*self->code.rows[index].name)
            continue;
        const jitdump_code *code = &self->code.rows[index];
        pk_symbol symbol = {.name = code->name, .start = code->start, .length = code->size};
        if (code->lines && (lookup->flags & PK_LOOKUP_LINES))
            find_line(self, code, sampled->address, &symbol);
        naming_answer(questions, i, symbol);
        ambiguous += !by_time && sampled->first != sampled->last;
    }
    return ambiguous;
}

bool jitdump_read_code(jitdump *self, pk_code_request *request)
{
    /* An epoch is numbered by the time at which it begins. */
    const jitdump_code *found = NULL;
    PK_EACH (code, &self->code)
        if (code->start == request->offset && code->size == request->length &&
            !strcmp(code->name, request->linkage_name) &&
            (!found || code->time <= request->code_epoch))
            found = code;
    if (!found || !found->bytes ||
        pread(self->file.fd, request->bytes, found->size, (off_t)found->bytes) !=
            (ssize_t)found->size)
        return false;
    request->machine = self->machine;
    request->time = found->time;
    return true;
}

void jitdump_clear(jitdump *self)
{
    pk_vector_clear(&self->file.bytes);
    pk_vector_clear(&self->code);
    pk_vector_clear(&self->reuses);
    pk_table_clear(&self->code_by_index);
    pk_table_clear(&self->waiting_lines);
    pk_table_clear(&self->used_memory);
    pk_arena_clear(&self->names);
    pk_vector_clear(&self->scratch);
}
