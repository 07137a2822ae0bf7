#include "runtime/runtimes.h"

#include "runtime/images.h"
#include "runtime/processes.h"
#include "runtime/sample.h"

/* Fewer samples than this share are lost at every start, while the recipe is on its way. */
#define NOTICED_PERCENT 1

static pk_error *emit_rows(const pk_host *host, pk_array batch, uint32_t first, uint32_t past)
{
    pk_array rows = {pk_array_row(batch, first), past - first, batch.stride};
    return rows.count ? host->emit(host, rows) : NULL;
}

static pk_error *emit_sample(struct pk_runtime_run *run, const pk_record *record)
{
    pk_processes_advance(run, record->time);
    struct process *process = pk_processes_find(run, record->pid);
    pk_raw_sample_record sample = *(const pk_raw_sample_record *)record;
    if (process && process->runtime && record->time >= process->since)
        pk_runtime_complete(run, process, &sample);
    return run->error ? PK_TAKE(run->error) : pk_emit(run->host, &sample.header);
}

static pk_error *emit(const pk_host *host, pk_array batch)
{
    const pk_runtimes *self = (const pk_runtimes *)host;
    struct pk_runtime_run *run = self->state;
    uint32_t first = 0;
    for (uint32_t i = 0; run && i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind != PK_RECORD_RAW_SAMPLE) {
            pk_processes_note(run, record);
        } else if (run->changes.count || run->recipes->attached) {
            pk_error *error = emit_rows(run->host, batch, first, i);
            if (error || (error = emit_sample(run, record)))
                return error;
            first = i + 1;
        }
    }
    return batch.count ? emit_rows(self->real_host, batch, first, batch.count) : NULL;
}

void pk_runtimes_init(pk_runtimes *self, const pk_host *host)
{
    *self = (pk_runtimes){.host = *host, .real_host = host};
    self->host.emit = emit;
}

void pk_runtimes_prepare(pk_runtimes *self, pk_array command)
{
    pk_preparations_make(&self->preparations, self->real_host, command);
}

void pk_runtimes_begin(pk_runtimes *self, int32_t clock)
{
    const pk_host *host = self->real_host;
    pk_preparations_restore(&self->preparations);
    pk_array offers = host->runtimes(host);
    if (!offers.count || !(self->recipes = pk_recipes_create()))
        return;
    struct pk_runtime_run *run = self->state = PK_NEW(struct pk_runtime_run);
    *run = (struct pk_runtime_run){.host = host, .recipes = self->recipes, .clock = clock};
    PK_EACH_ROW (pk_offer, offer, offers)
        pk_push(&run->languages, (struct language){.plugin = offer->plugin,
                                                   .calls = offer->extension,
                                                   .prepared = pk_preparations_find(
                                                       &self->preparations, offer->extension)});
}

pk_error *pk_runtimes_update(pk_runtimes *self)
{
    if (!self->state)
        return NULL;
    pk_processes_advance(self->state, UINT64_MAX);
    pk_processes_tend(self->state);
    return PK_TAKE(self->state->error);
}

static void report_on(const pk_host *host, const struct language *language)
{
    const char *name = language->calls->language;
    const struct {
        uint64_t count;
        bool is_noticed;
        const char *what;
    } faults[] = {
        {language->missed, language->missed * 100 >= language->samples * NOTICED_PERCENT,
         "only native frames, because their threads' frames were not found in time"},
        {language->damaged, true,
         "only native frames, because their frames were changing or damaged"},
        {language->unnamed, true,
         "a function without a name, because its code was gone before it could be read"},
    };
    for (size_t i = 0; i < PK_COUNT_OF(faults); i++)
        if (faults[i].count)
            pk_log(host, faults[i].is_noticed ? PK_LOG_NOTICE : PK_LOG_INFO,
                   "%s of %s samples of %s have %s", pk_grouped(faults[i].count).text,
                   pk_grouped(language->samples).text, name, faults[i].what);
    if (language->read_afterwards)
        pk_log(host, PK_LOG_NOTICE,
               "the sampler perf reads %s frames just after each sample, %s later on average, so "
               "stacks of shorter calls may show calls that never happened; --sampler ptrace and "
               "bpf read them at the sample's instant",
               name,
               pk_duration((double)language->total_delay / (double)language->read_afterwards).text);
}

static void end_run(pk_runtimes *self)
{
    struct pk_runtime_run *run = PK_TAKE(self->state);
    PK_EACH (language, &run->languages)
        report_on(run->host, language);
    pk_processes_clear(run);
    pk_runtime_images_clear(run);
    pk_recipes_destroy(PK_TAKE(self->recipes));
    pk_error_destroy(run->error);
    pk_vector_clear(&run->languages);
    pk_array_pool_clear(&run->frames);
    pk_vector_clear(&run->frame_key);
    pk_vector_clear(&run->captured);
    pk_vector_clear(&run->pieces);
    pk_vector_clear(&run->addresses);
    pk_vector_clear(&run->stack_pointers);
    pk_vector_clear(&run->tied);
    pk_vector_clear(&run->uses);
    free(run);
}

void pk_runtimes_end(pk_runtimes *self)
{
    if (self->state)
        end_run(self);
    pk_preparations_clear(&self->preparations);
}
