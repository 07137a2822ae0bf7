/* Exporter `top`: a screen of the hottest functions, of a live run as it goes or of a recording. */
#include "draw.h"
#include "recent.h"

#include "base/system.h"
#include "listing/listing.h"

#include <math.h>
#include <profkit/plugin.h>

#define FIRST_REFRESH (300 * PK_MILLISECOND)
#define KEY_INTERVAL (20 * PK_MILLISECOND)

struct top {
    struct browser browser;
    struct recent *latest;
    struct recent *shown; /* it falls behind during a pause */
    uint64_t refreshed_at;
    uint64_t ticked_at;
};

static void take_samples(struct top *self, const pk_report *snapshot, uint64_t now)
{
    double passed = (double)PK_MAX(now - self->refreshed_at, 1);
    double fading = exp2(-passed / (double)pk_option_integer(self->browser.host, "half-life"));
    struct recent *latest = recent_create(self->latest, fading, snapshot, passed / PK_SECOND);
    if (self->latest != self->shown)
        recent_destroy(self->latest);
    self->latest = latest;
    self->refreshed_at = now;
}

static void show_latest(struct top *self)
{
    struct recent *earlier = self->shown;
    self->shown = self->latest;
    browser_show(&self->browser, &self->shown->report, self->shown->seconds);
    recent_destroy(earlier);
}

/* Returns whether there was any. */
static bool take_input(struct browser *browser, bool waits)
{
    bool any = terminal_read_message(&browser->message);
    for (int key; !browser->has_quit && (key = terminal_key(waits && !any)) >= 0; any = true)
        browser_press(browser, key);
    browser->has_quit |= !terminal_is_ours();
    return any;
}

static pk_error *tick(struct top *self)
{
    struct browser *browser = &self->browser;
    const pk_host *host = browser->host;
    uint64_t now = pk_now(CLOCK_MONOTONIC), interval = (uint64_t)pk_option_integer(host, "refresh");
    if (now - self->ticked_at < KEY_INTERVAL)
        return NULL;
    self->ticked_at = now;
    bool has_changed = take_input(browser, false);
    if (browser->has_quit) {
        host->request_stop(host, NULL);
        return NULL;
    }
    if (now - self->refreshed_at >= (self->latest ? interval : PK_MIN(interval, FIRST_REFRESH))) {
        const pk_report *snapshot;
        pk_error *error = host->snapshot(host, &snapshot);
        if (error) {
            host->request_stop(host, NULL);
            return error;
        }
        take_samples(self, snapshot, now);
    }
    if (self->latest && self->latest != self->shown && !browser->is_paused) {
        show_latest(self);
        has_changed = true;
    }
    if (has_changed)
        draw(browser);
    return NULL;
}

static pk_error *take_records(void *instance, pk_array batch)
{
    struct top *self = instance;
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        self->browser.is_live |= record->kind == PK_RECORD_SOURCE && record->flags & PK_SOURCE_LIVE;
        /* Until an event has been defined, the samplers are still starting. */
        if (record->kind == PK_RECORD_EVENT && !self->latest)
            self->refreshed_at = pk_now(CLOCK_MONOTONIC);
    }
    return self->browser.is_live && self->refreshed_at ? tick(self) : NULL;
}

static pk_error *finish(void *instance, const pk_report *report)
{
    struct top *self = instance;
    struct browser *browser = &self->browser;
    if (report->comparisons.count || report->view->flags & PK_VIEW_BRANCH)
        return pk_fail("it shows neither diffs nor branches; use -f text");
    if (!browser->is_live) {
        browser_show(browser, report, 0);
        for (bool has_changed = true; !browser->has_quit; has_changed = take_input(browser, true))
            if (has_changed)
                draw(browser);
    }
    terminal_give_back();
    /* The target ended, perhaps before anybody could read the screen. */
    if (!browser->has_quit) {
        take_samples(self, report, pk_now(CLOCK_MONOTONIC));
        show_latest(self);
        draw_plainly(browser, browser->host->output(browser->host)->stream);
    }
    return NULL;
}

static pk_error *begin(void *instance)
{
    struct browser *browser = &((struct top *)instance)->browser;
    pk_error *error = terminal_take(browser->host->output(browser->host));
    if (error)
        terminal_give_back();
    draw(browser);
    return error;
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct top *self = *instance = PK_NEW(struct top);
    self->browser.host = host;
    return NULL;
}

static void destroy(void *instance)
{
    struct top *self = instance;
    terminal_give_back();
    browser_deinit(&self->browser);
    if (self->latest != self->shown)
        recent_destroy(self->latest);
    recent_destroy(self->shown);
    free(self);
}

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "refresh", .type = PK_OPTION_DURATION, .default_value = "1s",
     .minimum = 100 * PK_MILLISECOND, .maximum = 3600 * PK_SECOND, .help = "Renew the screen this often"},
    {.name = "half-life", .type = PK_OPTION_DURATION, .default_value = "2s",
     .minimum = 10 * PK_MILLISECOND, .maximum = 3600 * PK_SECOND,
     .help = "A sample counts half as much after this long"},
    LISTING_SOURCE_DIR_OPTION,
};
/* clang-format on */

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_SCREEN | PK_EXPORTER_FOR_PEOPLE | PK_EXPORTER_DEFINITIONS_ONLY |
             PK_EXPORTER_NO_ITEMS | PK_EXPORTER_OWN_CODE,
    .begin = begin,
    .records = take_records,
    .report = finish,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "top",
    .summary = "A screen of the hottest functions, their callers and their instructions",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .exporter = &EXPORTER,
};
