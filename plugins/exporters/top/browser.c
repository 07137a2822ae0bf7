#include "browser.h"

#include "annotation.h"

#include <ncurses.h>

#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE CONTROL('[')
#define DELETE 0x7f

static void move_to(struct browser *browser, int64_t row)
{
    struct place *place = &browser->place;
    uint32_t count = browser->rows.list.count;
    place->cursor = (uint32_t)PK_MAX(PK_MIN(row, (int64_t)count - 1), 0);
    place->selected = count ? browser->rows.list.rows[place->cursor].subject : (struct subject){0};
}

static void make_rows(struct browser *browser)
{
    const struct place *place = &browser->place;
    struct rows *rows = &browser->rows;
    rows_clear(rows);
    if (place->screen == FUNCTIONS)
        rows_of_functions(rows, &browser->tally, browser->order, place->search);
    else if (place->screen == CALLS)
        rows_of_calls(rows, &browser->tally, place->function);
    else if (place->screen == ANNOTATION)
        rows_of_annotation(rows, browser->host, &browser->tally, place->function);
    else if (place->screen == HELP)
        rows_of_help(rows, browser->report);
    else
        rows_of_tasks(rows, browser->report, &browser->choice, place->screen == THREADS,
                      place->search);

    /* The cursor follows its row, but at the top it stays on whatever is hottest. */
    uint32_t cursor = place->screen == ANNOTATION ? rows->hottest : place->cursor;
    for (uint32_t i = 0; place->cursor && place->screen != ANNOTATION && i < rows->list.count; i++)
        if (memcmp(&rows->list.rows[i].subject, &place->selected, sizeof place->selected) == 0)
            cursor = i;
    move_to(browser, cursor);
}

static void recount(struct browser *browser)
{
    tally_deinit(&browser->tally);
    tally_init(&browser->tally, browser->report, &browser->choice);
}

void browser_show(struct browser *browser, const pk_report *report, double seconds)
{
    if (!browser->report)
        browser->choice = (struct choice){report->main_event, .pid = -1, .tid = -1};
    if (browser->choice.event >= report->events.count)
        browser->choice.event = report->main_event;
    browser->report = report;
    browser->seconds = seconds;
    recount(browser);
    /* A listing takes long to make, and stays as it is until it is asked for again. */
    if (browser->place.screen != ANNOTATION)
        make_rows(browser);
}

static void open_screen(struct browser *browser, enum screen_kind screen,
                        struct function_key function)
{
    if (screen == CALLS || screen != browser->place.screen)
        pk_push(&browser->earlier_places, browser->place);
    browser->place = (struct place){.screen = screen, .function = function};
    make_rows(browser);
}

static void go_back(struct browser *browser)
{
    if (*browser->place.search)
        *browser->place.search = '\0';
    else if (browser->earlier_places.count)
        browser->place = browser->earlier_places.rows[--browser->earlier_places.count];
    make_rows(browser);
}

static void enter(struct browser *browser)
{
    const struct rows *rows = &browser->rows;
    struct place *place = &browser->place;
    if (!rows->list.count)
        return;
    const struct row *row = &rows->list.rows[place->cursor];
    if (place->screen == PROCESSES || place->screen == THREADS) {
        browser->choice.pid = row->subject.pid;
        browser->choice.tid = row->subject.tid;
        *place->search = '\0';
        recount(browser);
        go_back(browser);
    } else if (row->subject.function.name) {
        open_screen(browser, CALLS, row->subject.function);
    } else {
        for (uint32_t i = 0; row->target && i < rows->list.count; i++)
            if (rows->list.rows[i].subject.address == row->target)
                move_to(browser, i);
    }
}

static void type(struct browser *browser, int key)
{
    char *search = browser->place.search;
    size_t length = strlen(search);
    if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        while (length && (search[--length] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof browser->place.search) {
        search[length++] = (char)key;
    }
    search[key == ESCAPE ? 0 : length] = '\0';
    browser->is_typing = key != ESCAPE && key != '\n' && key != KEY_ENTER;
    browser->place.cursor = 0;
    make_rows(browser);
}

static void choose_next_event(struct browser *browser)
{
    pk_array shown = browser->report->shown_events;
    uint32_t at = 0;
    while (at < shown.count && *PK_ROW(uint32_t, shown, at) != browser->choice.event)
        at++;
    for (uint32_t step = 1; step <= shown.count; step++) {
        uint32_t event = *PK_ROW(uint32_t, shown, (at + step) % shown.count);
        if (pk_report_event(browser->report, event)->flags & PK_EVENT_SAMPLED) {
            browser->choice.event = event;
            return;
        }
    }
}

static void change_choice(struct browser *browser, int key)
{
    if (key == 'e')
        choose_next_event(browser);
    browser->choice.charges_own ^= key == 'o';
    browser->choice.has_full_names ^= key == 'n';
    if (key == 's') {
        browser->order = (browser->order + 1) % ORDER_COUNT;
        browser->place.cursor = 0;
    } else {
        recount(browser);
    }
    make_rows(browser);
}

static void control_run(struct browser *browser, int key)
{
    if (!browser->is_live)
        pk_text_append(&browser->message,
                       "That key is for a live target, and this is a recording.");
    else if (key == 'w')
        browser->host->request_output(browser->host);
    else
        browser->is_paused = !browser->is_paused;
}

static bool move_cursor(struct browser *browser, int key)
{
    const int64_t page = browser->page_size, all = browser->rows.list.count;
    const struct {
        int key;
        int64_t rows;
    } moves[] = {
        {KEY_UP, -1},       {'k', -1},         {KEY_DOWN, 1},    {'j', 1},
        {KEY_PPAGE, -page}, {KEY_NPAGE, page}, {KEY_HOME, -all}, {KEY_END, all},
    };
    for (size_t i = 0; i < PK_COUNT_OF(moves); i++) {
        if (moves[i].key == key) {
            move_to(browser, browser->place.cursor + moves[i].rows);
            return true;
        }
    }
    return false;
}

void browser_press(struct browser *browser, int key)
{
    const struct place *place = &browser->place;
    if (key == KEY_RESIZE || key == CONTROL('L')) {
        clearok(stdscr, true);
        return;
    }
    browser->message.count = 0;
    browser->has_quit = key == 'q' && !browser->is_typing;
    if (!browser->report || move_cursor(browser, key))
        return;
    struct function_key function =
        place->screen == ANNOTATION ? place->function : place->selected.function;
    if (browser->is_typing)
        type(browser, key);
    else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT)
        enter(browser);
    else if (key == ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE || key == DELETE)
        go_back(browser);
    else if (key == 'a' && function.name)
        open_screen(browser, ANNOTATION, function);
    else if (key == 'p' || key == 't' || key == '?' || key == 'h')
        open_screen(browser, key == 'p' ? PROCESSES : key == 't' ? THREADS : HELP, function);
    else if (key == '/')
        browser->is_typing =
            place->screen == FUNCTIONS || place->screen == PROCESSES || place->screen == THREADS;
    else if (key == 'e' || key == 'o' || key == 'n' || key == 's')
        change_choice(browser, key);
    else if (key == ' ' || key == 'w')
        control_run(browser, key);
}

void browser_deinit(struct browser *browser)
{
    tally_deinit(&browser->tally);
    rows_clear(&browser->rows);
    pk_vector_clear(&browser->earlier_places);
    pk_vector_clear(&browser->message);
}
