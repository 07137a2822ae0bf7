#include "tracks.h"

typedef struct candidate {
    track_key key;
    double share;
    uint32_t track;
} candidate;

typedef PK_TABLE(candidate) candidate_table;

static track_key key_of_thread(const pk_report *report, uint32_t index)
{
    const pk_thread *thread = pk_report_thread(report, index);
    if (report->comparisons.count)
        return (track_key){thread->process, thread->comm, -1, -1};
    return (track_key){thread->process, thread->comm, thread->pid, thread->tid};
}

static int heaviest_first(const void *a, const void *b)
{
    const candidate *left = *(candidate *const *)a;
    const candidate *right = *(candidate *const *)b;
    int order = PK_COMPARE(right->share, left->share);
    return order ? order : PK_COMPARE(left, right);
}

static void assign_tracks(track_set *set, candidate_table *candidates, uint32_t limit)
{
    PK_AUTO_VECTOR PK_VECTOR(candidate *) ranked = {0};
    PK_EACH (thread, candidates)
        pk_push(&ranked, thread);
    pk_sort(&ranked, heaviest_first);

    PK_AUTO_TABLE PK_TABLE(struct { int32_t key; }) kept_processes = {0};
    PK_AUTO_TABLE PK_TABLE(struct { int32_t key; }) counted = {0};
    for (uint32_t rank = 0; rank < ranked.count; rank++) {
        track_key key = ranked.rows[rank]->key;
        if (rank < limit)
            pk_table_put(&kept_processes, &key.pid, NULL);
        else if (pk_table_find(&kept_processes, &key.pid))
            key = (track_key){key.process, NULL, key.pid, -1};
        else
            key = (track_key){key.process, NULL, -1, -1};
        uint32_t track = pk_table_intern(&set->tracks, &key, NULL);
        int32_t tid = ranked.rows[rank]->key.tid;
        bool is_new = true;
        if (tid >= 0) /* a thread has a candidate for each name that it had */
            pk_table_put(&counted, &tid, &is_new);
        set->tracks.rows[track].threads += is_new;
        ranked.rows[rank]->track = track;
    }
}

void tracks_init(track_set *set, const selection *chosen, uint32_t limit)
{
    const pk_report *report = chosen->report;
    *set = (track_set){.by_thread = pk_allocate(report->threads.count, sizeof(uint32_t))};

    PK_AUTO_TABLE candidate_table candidates = {0};
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        if (!chosen->shown[weight->event])
            continue;
        track_key key = key_of_thread(report, weight->thread);
        pk_table_put(&candidates, &key, NULL)->share +=
            selection_share(chosen, weight->event, weight->weight);
    }
    assign_tracks(set, &candidates, limit);

    for (uint32_t thread = 0; thread < report->threads.count; thread++) {
        track_key key = key_of_thread(report, thread);
        const candidate *found = pk_table_find(&candidates, &key);
        set->by_thread[thread] = found ? found->track : PK_NONE;
    }
}

void tracks_deinit(track_set *set)
{
    pk_table_clear(&set->tracks);
    free(set->by_thread);
}

void tracks_export(const track_set *set, payload *out)
{
    cJSON *tracks = cJSON_AddArrayToObject(out->document, "tracks");
    PK_EACH (track, &set->tracks) {
        cJSON *row = json_add_row(tracks);
        json_add_text(row, "process", track->key.process);
        json_add_text(row, "comm", track->key.comm);
        cJSON_AddNumberToObject(row, "pid", track->key.pid);
        cJSON_AddNumberToObject(row, "tid", track->key.tid);
        cJSON_AddNumberToObject(row, "threads", track->threads);
    }
}
