#include "page.h"

void page_style(const struct page *page, enum style style)
{
    static const char *const codes[] = {"0", "1", "2", "31", "33", "32", "36"};
    if (page->colour)
        fprintf(page->stream, "\033[%sm", codes[style]);
}

void page_gap(struct page *page)
{
    if (page->has_text)
        putc('\n', page->stream);
    page->has_text = false;
}

void page_line(struct page *page, enum style style, size_t indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *line = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    const char *text = pk_text_printable(line->message, &page->scratch);
    page_style(page, style);
    for (size_t room = page->columns; page->columns > 2 * indent + 1;) {
        size_t length = pk_text_fitting(text, room);
        if (!text[length])
            break;
        const char *space = memrchr(text, ' ', length + 1);
        bool at_space = space && (size_t)(space - text) > indent;
        length = at_space ? (size_t)(space - text) : length;
        fprintf(page->stream, "%.*s\n%*s", (int)length, text, (int)indent, "");
        text += length + at_space;
        room = page->columns - indent;
    }
    fputs(text, page->stream);
    page_style(page, PLAIN);
    putc('\n', page->stream);
    page->has_text = true;
    pk_error_destroy(line);
}

pk_short_text amount_text(const pk_event *event, double weight)
{
    if (strcmp(event->unit, "ns") == 0)
        return pk_duration(weight * event->scale);
    bool is_size = strcmp(event->unit, "bytes") == 0 && event->scale == 1;
    bool plain = is_size || strcmp(event->unit, "count") == 0;
    double size = weight < 0 ? -weight : weight;
    pk_short_text figure =
        (is_size ? pk_byte_size : pk_grouped)(size < 0x1p64 ? (uint64_t)size : UINT64_MAX);
    if (event->scale != 1)
        snprintf(figure.text, sizeof figure.text, "%.*f",
                 plain ? PK_MAX(pk_text_decimals(event->scale), 2) : 2, size * event->scale);
    pk_short_text result;
    snprintf(result.text, sizeof result.text, "%s%.30s%s%.30s", weight < 0 ? "-" : "", figure.text,
             plain ? "" : " ", plain ? "" : event->unit);
    return result;
}

pk_short_text share_text(double part, double whole)
{
    pk_short_text result = {"-"};
    if (whole > 0)
        snprintf(result.text, sizeof result.text, "%.2f%%", 100 * part / whole);
    return result;
}

pk_short_text ratio_text(const pk_metric *metric, const pk_ratio *ratio)
{
    if (ratio->status == PK_NOT_SUPPORTED)
        return (pk_short_text){"n/a"};
    pk_short_text result = {"-"};
    if (ratio->status != PK_NOT_COUNTED)
        snprintf(result.text, sizeof result.text, "%s%.2f%s",
                 ratio->status == PK_FEW_SAMPLES ? "~" : "", ratio->value,
                 pk_same_text(metric->unit, "%") ? "%" : "");
    return result;
}

enum style style_of_function(const struct page *page, uint32_t function)
{
    return function != PK_NONE &&
                   pk_report_function(page->report, function)->flags & PK_FUNCTION_OWN
               ? CYAN
               : PLAIN;
}

pk_short_text diff_value_text(const struct page *page, const pk_event *event, double value)
{
    return page_has_flag(page, PK_VIEW_DIFF_SHARES) ? share_text(value, 100)
                                                    : amount_text(event, value);
}

pk_short_text difference_text(const struct page *page, const pk_event *event,
                              const pk_change *change)
{
    pk_short_text result;
    snprintf(result.text, sizeof result.text, "%s%.70s", change->after > change->before ? "+" : "",
             diff_value_text(page, event, change->after - change->before).text);
    return result;
}
