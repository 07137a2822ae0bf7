#include "draw.h"

#include "base/system.h"
#include "recent.h"

#include <ncurses.h>

enum {
    LINES_ABOVE = 3,
    LINES_BELOW = 1,
    PLAIN_ROWS = 15
};

static const char *describe_event(const struct browser *browser, pk_scratch *text)
{
    if (!browser->report || browser->choice.event >= browser->report->events.count)
        return browser->report ? "There are no events." : "Waiting for the first samples...";
    const pk_event *event = pk_report_event(browser->report, browser->choice.event);
    double amount = (double)browser->tally.total * event->scale;
    bool is_time = strcmp(event->unit, "ns") == 0;
    pk_text_append(text, "%s%s: ", event->name,
                   event->flags & PK_EVENT_SIMULATED   ? " (simulated)"
                   : event->flags & PK_EVENT_USER_ONLY ? " (user code only)"
                                                       : "");
    if (browser->is_live)
        amount /= RECENT_SCALE * browser->seconds;
    pk_text_append(text, "%s%s",
                   is_time ? pk_duration(amount).text : pk_grouped((uint64_t)amount).text,
                   browser->is_live ? " a second" : "");
    return pk_text_append(text, "; %s samples, %s lost, %s truncated",
                          pk_grouped(event->samples).text, pk_grouped(event->lost).text,
                          pk_grouped(event->truncated).text);
}

static const char *describe_choice(const struct browser *browser, pk_scratch *text)
{
    static const char *const orders[] = {"self", "total", "name", "module"};
    const struct choice *choice = &browser->choice;
    const pk_report *report = &browser->tally.report;
    const pk_thread *thread = report->weights.count
                                  ? pk_report_thread(report, browser->tally.weights.rows->thread)
                                  : NULL;
    if (!browser->report)
        return "";
    pk_text_append(text, "%s", browser->is_paused ? "PAUSED. " : "");
    if (choice->tid >= 0)
        pk_text_append(text, "Thread %d %s", choice->tid, thread ? thread->comm : "");
    else if (choice->pid >= 0)
        pk_text_append(text, "Process %d %s", choice->pid,
                       thread && thread->process ? thread->process : "");
    else
        pk_text_append(text, "All processes");
    if (browser->place.screen == FUNCTIONS)
        pk_text_append(text, ", by %s", orders[browser->order]);
    if (browser->place.screen == ANNOTATION && browser->is_live)
        pk_text_append(text, ", as it was; a renews it");
    if (*browser->place.search)
        pk_text_append(text, ", with '%s'", browser->place.search);
    return pk_text_append(text, "%s", choice->charges_own ? ", libraries charged to own code" : "");
}

static void draw_line(int line, enum style style, bool is_selected, const char *figures,
                      const char *text)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    if (move(line, 0) == ERR)
        return;
    terminal_write(style == STYLE_HEADING || style == STYLE_HOT ? style : STYLE_PLAIN, is_selected,
                   figures);
    terminal_write(style, is_selected, pk_text_printable(text, &scratch));
    for (int column = getcurx(stdscr); is_selected && column < COLS; column++)
        terminal_write(STYLE_PLAIN, true, " ");
}

static void draw_rows(struct browser *browser)
{
    struct place *place = &browser->place;
    const struct rows *rows = &browser->rows;
    uint32_t room = browser->page_size = (uint32_t)PK_MAX(LINES - LINES_ABOVE - LINES_BELOW, 1);
    /* After a step the screen scrolls, and after a leap the cursor is in its middle. */
    if (place->cursor + 1 < place->first_shown || place->cursor > place->first_shown + room)
        place->first_shown = PK_MAX(place->cursor, room / 2) - room / 2;
    place->first_shown =
        PK_MIN(PK_MAX(place->first_shown + room, place->cursor + 1) - room, place->cursor);
    place->first_shown = PK_MIN(place->first_shown + room, PK_MAX(rows->list.count, room)) - room;
    draw_line(LINES_ABOVE - 1, STYLE_HEADING, false, "", rows->heading ? rows->heading : "");
    for (uint32_t i = place->first_shown; i < PK_MIN(rows->list.count, place->first_shown + room);
         i++) {
        const struct row *row = &rows->list.rows[i];
        draw_line((int)(LINES_ABOVE + i - place->first_shown), row->style, i == place->cursor,
                  row->figures, row->text);
    }
    if (browser->report && !rows->list.count)
        draw_line(LINES_ABOVE, STYLE_PLAIN, false, "",
                  *place->search ? "Nothing matches." : "No samples.");
}

void draw(struct browser *browser)
{
    if (!terminal_is_ours())
        return;
    PK_AUTO_VECTOR pk_scratch event = {0};
    PK_AUTO_VECTOR pk_scratch choice = {0};
    erase();
    draw_line(0, STYLE_HEADING, false, "", describe_event(browser, &event));
    draw_line(1, STYLE_PLAIN, false, "", describe_choice(browser, &choice));
    draw_rows(browser);
    if (browser->is_typing)
        draw_line(LINES - 1, STYLE_PLAIN, true, "Search: ", browser->place.search);
    else
        draw_line(LINES - 1, STYLE_PLAIN, true, "? keys  ",
                  browser->message.count
                      ? browser->message.rows
                      : "Enter calls  a annotate  / search  s sort  p process  q quit");
    refresh();
}

void draw_plainly(const struct browser *browser, FILE *stream)
{
    PK_AUTO_VECTOR pk_scratch event = {0};
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO(rows_clear) struct rows rows = {0};
    rows_of_functions(&rows, &browser->tally, BY_SELF, "");
    fprintf(stream, "%s\n%s\n", pk_text_printable(describe_event(browser, &event), &scratch),
            rows.heading);
    for (uint32_t i = 0; i < PK_MIN(rows.list.count, PLAIN_ROWS); i++)
        fprintf(stream, "%s%s\n", rows.list.rows[i].figures, rows.list.rows[i].text);
}
