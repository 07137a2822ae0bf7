/* The rows that come from source files. */
#include "listing/making.h"

#include "base/sort.h"

enum {
    CONTEXT_LINES = 3
};

static void add_once(pk_texts *files, const char *file)
{
    PK_EACH (known, files)
        if (*known == file)
            return;
    pk_push(files, file);
}

struct listing_row sources_row(struct making *making, struct listing *listing, const char *file,
                               uint32_t line)
{
    listing_set *set = making->set;
    struct listing_row row = {ROW_SOURCE, .file = pk_intern(&set->texts, file), .line = line};
    if (set->omits_source_text)
        return row;
    bool added;
    source_text *text = &pk_table_put(&making->sources, &row.file, &added)->text;
    if (added)
        source_text_read(text, file, set->source_folders);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    row.text = pk_intern(&set->texts, source_text_line(text, line, &scratch));
    if (!text->content)
        add_once(&listing->missing_files, row.file);
    else if (source_text_is_newer(text, set->report,
                                  pk_report_module(set->report, listing->frame->module)))
        add_once(&listing->newer_files, row.file);
    return row;
}

struct place {
    const char *file; /* NULL if only the address is known */
    uint64_t position;
    uint32_t frame;
};

static int by_place(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    if (a->file != b->file)
        return !a->file || !b->file ? !a->file - !b->file : strcmp(a->file, b->file);
    return PK_COMPARE(a->position, b->position);
}

/* Adds those of the lines from `first` up to `past` that have a text. */
static void add_context(struct making *making, struct listing *listing, const char *file,
                        uint64_t first, uint64_t past)
{
    for (uint64_t line = first; line < past; line++) {
        struct listing_row row = sources_row(making, listing, file, (uint32_t)line);
        if (row.text)
            pk_push(&listing->rows, row);
    }
}

void sources_add(struct making *making, uint32_t index)
{
    const pk_report *report = making->set->report;
    struct listing *listing = &making->set->listings.rows[index];
    PK_AUTO_VECTOR PK_VECTOR(struct place) places = {0};
    for (uint32_t i = 0; i < report->frames.count; i++) {
        const pk_frame *frame = pk_report_frame(report, i);
        const pk_line *line = pk_frame_line(report, frame, frame->line_count - 1);
        if (making->listing_of_frame[i] == index)
            pk_push(&places, line->file && line->line ? (struct place){line->file, line->line, i}
                                                      : (struct place){NULL, frame->address, i});
    }
    pk_sort(&places, by_place);
    uint64_t next = 1; /* the first line of the current file that has no row yet */
    for (uint32_t i = 0; i < places.count; i++) {
        const struct place *place = &places.rows[i],
                           *later = i + 1 < places.count ? place + 1 : NULL;
        bool is_new = !i || by_place(place - 1, place) != 0;
        next = i && place[-1].file == place->file ? next : 1;
        if (is_new && place->file) {
            add_context(making, listing, place->file,
                        PK_MAX(next + CONTEXT_LINES, place->position) - CONTEXT_LINES,
                        place->position);
            pk_push(&listing->rows,
                    sources_row(making, listing, place->file, (uint32_t)place->position));
        } else if (is_new) {
            pk_push(&listing->rows,
                    (struct listing_row){ROW_INSTRUCTION, .address = place->position});
        }
        making->row_of_frame[place->frame] = listing->rows.count - 1;
        next = place->position + CONTEXT_LINES + 1;
        if (later && later->file == place->file)
            next = PK_MIN(next, later->position);
        if (place->file)
            add_context(making, listing, place->file, place->position + 1, next);
    }
}
