#include "perf_event/moved_text.h"

#include "base/system.h"
#include "elf/file.h"
#include "perf_data/decoder.h"
#include "sampler/memory.h"

#include <fnmatch.h>

enum {
    PIECE_SIZE = 4096, /* what is compared, and kept or left, as a whole */
    READ_SIZE = 256 << 10,
    /* A JIT compiler may have got the addresses of an unloaded library, and announce them often. */
    MISS_LIMIT = 16
};

typedef struct maps_line {
    pk_mapped_file mapped;
    uint64_t offset;
    bool is_file; /* otherwise it is anonymous code that has not been explained yet */
} maps_line;

typedef struct search {
    pk_code_range within;
    PK_VECTOR(maps_line) lines;
    pk_moved_text result;
} search;

static bool overlap(pk_code_range a, pk_code_range b)
{
    return a.start < b.end && b.start < a.end;
}

/* ---- Searching ---- */

/* Keeps the anonymous code in the range, and files that are mapped privately, as binaries are. */
static void read_lines(search *self, int32_t pid, int32_t tid)
{
    PK_AUTO(pk_batch_clear) pk_batch scratch = {0};
    self->result.maps = pk_read_text("/proc/%d/maps", tid);
    for (char *rest = self->result.maps, *text; (text = strsep(&rest, "\n"));) {
        maps_line line = {.mapped = {.pid = pid, .tid = tid, .existing = true}};
        bool is_code = fnmatch(" ??x? *", strchrnul(text, ' '), 0) == 0;
        if (!pk_parse_maps_line(text, "???p", &line.mapped, &line.offset))
            continue;
        uint32_t kind = pk_perf_identify(&scratch, line.mapped.path).kind;
        line.is_file = kind == PK_MODULE_FILE && line.mapped.id.inode;
        pk_code_range range = {line.mapped.start, line.mapped.end, 0};
        if (line.is_file ||
            (is_code && kind == PK_MODULE_ANONYMOUS && overlap(range, self->within)))
            pk_push(&self->lines, line);
    }
}

static void add_piece(search *self, pk_moved_run piece)
{
    __auto_type runs = &self->result.runs;
    pk_moved_run *last = runs->count ? &runs->rows[runs->count - 1] : NULL;
    if (last && last->file.start == piece.file.start && last->range.end == piece.range.start &&
        last->range.start - last->offset == piece.range.start - piece.offset)
        last->range.end = piece.range.end;
    else
        pk_push(runs, piece);
}

/* Adds the pieces of `candidate` in which the process has the same bytes as the file. */
static void compare(search *self, int fd, pk_moved_run candidate)
{
    PK_AUTO_FREE char *memory = pk_allocate(READ_SIZE, 1);
    PK_AUTO_FREE char *content = pk_allocate(READ_SIZE, 1);
    for (uint64_t start = candidate.range.start; start < candidate.range.end;) {
        size_t size = PK_MIN(candidate.range.end - start, READ_SIZE - start % PIECE_SIZE);
        uint64_t offset = candidate.offset + (start - candidate.range.start);
        if (pk_read_memory(candidate.file.tid, start, memory, size) != size ||
            pread(fd, content, size, (off_t)offset) != (ssize_t)size)
            return;
        for (size_t at = 0, length; at < size; at += length) {
            length = PK_MIN(size - at, PIECE_SIZE - (start + at) % PIECE_SIZE);
            pk_code_range range = {start + at, start + at + length, self->within.time};
            if (memcmp(memory + at, content + at, length) == 0)
                add_piece(self, (pk_moved_run){candidate.file, range, offset + at});
        }
        start += size;
    }
}

/* Supposes that a segment of the file was loaded at `start`. */
static void try_segment(search *self, int fd, const maps_line *file, const pk_segment *segment,
                        uint64_t start)
{
    PK_EACH (line, &self->lines) {
        pk_code_range range = {
            PK_MAX(PK_MAX(line->mapped.start, self->within.start), start),
            PK_MIN(PK_MIN(line->mapped.end, self->within.end), start + segment->size), 0};
        if (line->is_file || range.start >= range.end)
            continue;
        uint32_t before = self->result.runs.count;
        compare(self, fd,
                (pk_moved_run){file->mapped, range, segment->offset + range.start - start});
        if (self->result.runs.count > before) /* the file's other mappings need not try again */
            line->mapped.start = range.end;
    }
}

/* Any mapping that is left of a file tells where it was loaded, once its segment is known. */
static void try_file(search *self, const maps_line *file)
{
    pk_mount_effect effect;
    PK_AUTO_CLOSE int fd = pk_mapped_file_open(&file->mapped, &effect);
    PK_AUTO_ELF pk_elf *elf = NULL;
    if (fd >= 0)
        pk_error_destroy(pk_elf_open_fd(fd, file->mapped.path, &elf));
    if (!elf)
        return;
    uint64_t length = file->mapped.end - file->mapped.start;
    /* Segments may share a page of the file, so each that the mapping touches is tried. */
    PK_EACH (mapped, &elf->segments) {
        if (mapped->offset >= file->offset + length ||
            mapped->offset + mapped->size <= file->offset)
            continue;
        uint64_t bias = (file->mapped.start - file->offset) - (mapped->address - mapped->offset);
        PK_EACH (segment, &elf->segments)
            if (segment->executable)
                try_segment(self, fd, file, segment, bias + segment->address);
    }
}

pk_moved_text pk_moved_text_find(int32_t pid, int32_t tid, pk_code_range within)
{
    search self = {.within = within};
    read_lines(&self, pid, tid);
    const maps_line *lines = self.lines.rows;
    for (uint32_t i = 0; i < self.lines.count; i++) {
        bool borders_code =
            (i > 0 && !lines[i - 1].is_file) || (i + 1 < self.lines.count && !lines[i + 1].is_file);
        if (lines[i].is_file && borders_code)
            try_file(&self, &lines[i]);
    }
    pk_vector_clear(&self.lines);
    return self.result;
}

void pk_moved_text_clear(pk_moved_text *moved)
{
    pk_vector_clear(&moved->runs);
    free(PK_TAKE(moved->maps));
}

/* ---- Knowing when to search ---- */

typedef __typeof__(*((pk_code_history *)NULL)->rows) process_code;

/* Each of these two returns the anonymous code that has replaced a file's; or an empty range. */
static pk_code_range add_file(process_code *process, pk_code_range file)
{
    bool is_known = false;
    PK_EACH (known, &process->files)
        is_known |= known->start == file.start && known->end == file.end;
    if (!is_known)
        pk_push(&process->files, file);
    pk_code_range latest = {.time = file.time};
    for (uint32_t i = 0; i < PK_RECENT_ANONYMOUS; i++)
        if (process->anonymous[i].time > latest.time && overlap(process->anonymous[i], file))
            latest = process->anonymous[i];
    return latest;
}

static pk_code_range add_anonymous(process_code *process, pk_code_range code)
{
    process->anonymous[process->anonymous_count++ % PK_RECENT_ANONYMOUS] = code;
    PK_EACH (file, &process->files)
        if (overlap(*file, code))
            return code;
    return (pk_code_range){0};
}

void pk_code_history_add(pk_code_history *history, int32_t pid, pk_code_range file)
{
    add_file(pk_table_put(history, &pid, NULL), file);
}

pk_moved_text pk_moved_text_follow(pk_code_history *history, const pk_record *record)
{
    if (record->kind == PK_RECORD_EXIT && record->pid == record->tid) {
        process_code *ended = pk_table_find(history, &record->pid);
        if (ended) {
            pk_vector_clear(&ended->files);
            *ended = (process_code){.key = ended->key};
        }
    }
    if (record->kind != PK_RECORD_MAPPING || record->pid <= 0)
        return (pk_moved_text){0};

    const pk_mapping_record *mapping = (const pk_mapping_record *)record;
    process_code *process = pk_table_put(history, &record->pid, NULL);
    pk_code_range range = {mapping->start, mapping->start + mapping->length, record->time};
    range = mapping->identity.kind == PK_MODULE_ANONYMOUS ? add_anonymous(process, range)
                                                          : add_file(process, range);
    if (!range.end || process->misses == MISS_LIMIT)
        return (pk_moved_text){0};
    pk_moved_text moved = pk_moved_text_find(record->pid, record->tid, range);
    process->misses += !moved.runs.count;
    return moved;
}

void pk_code_history_clear(pk_code_history *history)
{
    PK_EACH (process, history)
        pk_vector_clear(&process->files);
    pk_table_clear(history);
}
