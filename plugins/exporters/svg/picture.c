#include "picture.h"

#include "export/events.h"

#include <inttypes.h>
#include <math.h>

__asm__(".pushsection .rodata\n"
        "zoom_script:\n"
        ".incbin \"" SCRIPT_FILE "\"\n"
        ".byte 0\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char zoom_script[];

/* In pixels. The script has the last three too. */
#define NARROWEST 0.1
#define TITLE_HEIGHT 34
#define ROW_HEIGHT 17
#define MARGIN 10
#define TEXT_INDENT 3
#define CHARACTER_WIDTH 7.25

/* XML has no way to spell U+FFFE and U+FFFF, and all else that it forbids is not printable. */
static void write_escaped(FILE *stream, const char *text, size_t length)
{
    for (const char *end = text + length; text < end; text++) {
        if (strchr("<>&", *text))
            fprintf(stream, "&#%d;", *text);
        else if (pk_starts_with(text, "\xef\xbf\xbe") || pk_starts_with(text, "\xef\xbf\xbf"))
            fprintf(stream, "\\xef\\xbf\\x%02x", (unsigned char)*(text += 2));
        else
            putc(*text, stream);
    }
}

static void write_name(FILE *stream, const char *name, size_t columns)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    name = pk_text_printable(name, &scratch);
    bool fits = pk_text_width(name) <= columns;
    if (fits || columns >= 3)
        write_escaped(stream, name, fits ? strlen(name) : pk_text_fitting(name, columns - 1));
    fputs(!fits && columns >= 3 ? "…" : "", stream);
}

static void add_amount(const pk_event *event, double weight, pk_scratch *text)
{
    if (export_is_time(event))
        pk_text_append(text, "%s", pk_duration(weight * event->scale).text);
    else
        pk_text_append(text, "%.15g%s%s", weight * event->scale,
                       strcmp(event->unit, "count") ? " " : "",
                       strcmp(event->unit, "count") ? event->unit : "");
}

/* From -1 for a box that is gone to 1 for a new one, and 0 if sampling noise can explain it. */
static double change_of(const struct picture *picture, const struct box *box)
{
    const struct box *root = picture->boxes->all.rows;
    double values[2], variance = 0;
    for (int side = 0; side < 2; side++) {
        const pk_event *event =
            side ? pk_report_event(picture->report, picture->comparison->before) : picture->event;
        values[side] = (double)box->weights[side];
        if (picture->report->view->flags & PK_VIEW_DIFF_SHARES && root->weights[side])
            values[side] /= (double)root->weights[side];
        if (box->samples[side] && !(event->flags & PK_EVENT_EXACT))
            variance += values[side] * values[side] / (double)box->samples[side];
    }
    double change = values[0] - values[1];
    return fabs(change) > picture->comparison->sigmas * sqrt(variance)
               ? change / PK_MAX(values[0], values[1])
               : 0;
}

static uint32_t colour_of(const struct picture *picture, const struct box *box)
{
    if (picture->comparison) {
        double change = change_of(picture, box);
        uint32_t rest = (uint32_t)(215 - 115 * fabs(change));
        return change > 0   ? 0xff0000 | rest << 8 | rest
               : change < 0 ? rest << 16 | (rest + 30) << 8 | 0xff
                            : 0xdddddd;
    }
    static const uint32_t bases[] = {[CODE_NONE] = 0xc8c8c8,
                                     [CODE_NATIVE] = 0xdf9038,
                                     [CODE_KERNEL] = 0x80a8df,
                                     [CODE_MANAGED] = 0x78c068};
    uint32_t shade = (uint32_t)pk_hash(box->key.name, strlen(box->key.name));
    return bases[box->kind] + (box->kind == CODE_NONE ? 0 : shade & 0x1f3f1f);
}

static void write_figures(const struct picture *picture, const struct box *box, FILE *stream)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    if (picture->comparison) {
        add_amount(picture->event, (double)box->weights[1], &text);
        pk_text_append(&text, " before, ");
    }
    add_amount(picture->event, (double)box->weights[0], &text);
    if (picture->comparison)
        pk_text_append(&text, " after%s",
                       change_of(picture, box) == 0 ? ", within sampling noise" : "");
    else
        pk_text_append(&text, ", %.2f%%",
                       100 * (double)box->weights[0] / (double)PK_MAX(picture->event->base, 1));
    if (!picture->comparison && !(picture->event->flags & PK_EVENT_EXACT))
        pk_text_append(&text, ", %s samples", pk_grouped(box->samples[0]).text);
    write_name(stream, text.rows, SIZE_MAX);
}

static double pixels(const struct picture *picture, uint64_t weight)
{
    return (picture->width - 2 * MARGIN) * (double)weight /
           (double)PK_MAX(picture->boxes->all.rows->weights[0], 1);
}

static void write_box(const struct picture *picture, const struct box *box, uint32_t y,
                      FILE *stream)
{
    double x = MARGIN + pixels(picture, box->start), width = pixels(picture, box->weights[0]);
    fprintf(stream,
            "<g data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\" data-samples=\"%" PRIu64
            "\" data-depth=\"%u\"><title>",
            box->start, box->weights[0], box->samples[0], box->depth);
    write_name(stream, box->key.name, SIZE_MAX);
    putc('\n', stream);
    write_figures(picture, box, stream);
    fprintf(stream,
            "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/><text "
            "x=\"%.2f\" y=\"%u\">",
            x, y, width, ROW_HEIGHT - 1, colour_of(picture, box), x + TEXT_INDENT,
            y + ROW_HEIGHT - 5);
    write_name(stream, box->key.name, (size_t)PK_MAX((width - TEXT_INDENT) / CHARACTER_WIDTH, 0));
    fputs("</text></g>\n", stream);
}

static void add_line(pk_texts *lines, pk_scratch *text)
{
    pk_push(lines, pk_strdup(text->rows));
    text->count = 0;
}

/* A box is as wide as it is after, so what only the side before has cannot be seen. */
static void add_legend(const struct picture *picture, pk_texts *lines, pk_scratch *text)
{
    const struct box *rows = picture->boxes->all.rows;
    uint64_t gone = 0;
    PK_EACH (box, &picture->boxes->all)
        if (!box->weights[0] && (box == rows || rows[box->key.parent].weights[0]))
            gone += box->weights[1];
    pk_text_append(text, "Before, ");
    export_event_summary(pk_report_event(picture->report, picture->comparison->before), text);
    add_line(lines, text);
    pk_text_append(text,
                   "Widths are after. Red grew, blue shrank, and grey is within sampling noise.");
    if (gone) {
        pk_text_append(text, " Stacks that are gone had ");
        add_amount(picture->event, (double)gone, text);
        pk_text_append(text, ".");
    }
    add_line(lines, text);
}

static void list_remarks(const struct picture *picture, pk_texts *lines)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    pk_text_append(&text, "%s", picture->comparison ? "After, " : "");
    export_event_summary(picture->event, &text);
    add_line(lines, &text);
    if (picture->comparison)
        add_legend(picture, lines, &text);
    PK_EACH_ROW (pk_note, note, picture->report->notes) {
        pk_text_append(&text, "%s: %s", note->level <= PK_LOG_WARNING ? "Warning" : "Note",
                       note->text);
        add_line(lines, &text);
    }
}

static void write_heading(const struct picture *picture, const pk_texts *remarks, uint32_t height,
                          FILE *stream)
{
    size_t columns = (size_t)((picture->width - 2 * MARGIN) / CHARACTER_WIDTH);
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%u\" viewBox=\"0 0 "
            "%.0f %u\" "
            "font-family=\"monospace\" font-size=\"12\">\n"
            "<style>#boxes g, #search { cursor: pointer } #boxes text { pointer-events: none }\n"
            "#boxes g:hover rect { stroke: #000 } .found rect { fill: #e07ae0 } .caller { opacity: "
            "0.5 }</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text id=\"search\" x=\"%.0f\" y=\"22\" text-anchor=\"end\" tabindex=\"0\" "
            "role=\"button\"/>\n"
            "<text x=\"%d\" y=\"22\" font-size=\"16\">",
            picture->width, height, picture->width, height, picture->width - MARGIN, MARGIN);
    write_name(stream, picture->title, columns / 2);
    fputs("</text>\n", stream);
    for (uint32_t i = 0; i < remarks->count; i++) {
        fprintf(stream, "<text class=\"remark\" x=\"%d\" y=\"%u\"><title>", MARGIN,
                TITLE_HEIGHT + i * ROW_HEIGHT + 10);
        write_name(stream, remarks->rows[i], SIZE_MAX);
        fputs("</title>", stream);
        write_name(stream, remarks->rows[i], columns);
        fputs("</text>\n", stream);
    }
}

void picture_write(const struct picture *picture, FILE *stream)
{
    const struct boxes *boxes = picture->boxes;
    PK_AUTO_VECTOR pk_indexes drawn = {0};
    PK_EACH (index, &boxes->order)
        if (pixels(picture, boxes->all.rows[*index].weights[0]) >= NARROWEST)
            pk_push(&drawn, *index);
    PK_AUTO_VECTOR pk_texts remarks = {0};
    list_remarks(picture, &remarks);
    uint32_t rows = drawn.count ? boxes->all.rows[drawn.rows[drawn.count - 1]].depth + 1 : 0;
    uint32_t bottom = TITLE_HEIGHT + (remarks.count + 1 + rows) * ROW_HEIGHT;
    write_heading(picture, &remarks, bottom + MARGIN, stream);
    PK_EACH (remark, &remarks)
        free((char *)*remark);

    fputs("<g id=\"boxes\">\n", stream);
    PK_EACH (index, &drawn) {
        const struct box *box = &boxes->all.rows[*index];
        write_box(picture, box, bottom - (box->depth + 1) * ROW_HEIGHT, stream);
    }
    fprintf(stream, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", zoom_script);
}
