/* Checking what a collector emits, and making the host's own copies of it. */
#ifndef CORE_PIPELINE_RECORDS_H
#define CORE_PIPELINE_RECORDS_H

#include "model/profile.h"

union any_record {
    pk_record header;
    pk_source_record source;
    pk_property_record property;
    pk_command_record command;
    pk_event_record event;
    pk_metric_record metric;
    pk_module_record module;
    pk_names_record names;
    pk_count_record count;
    pk_mapping_record mapping;
    pk_thread_name_record thread_name;
    pk_fork_record fork;
    pk_loss_record loss;
    pk_throttle_record throttle;
    pk_raw_sample_record raw_sample;
    pk_edge_record edge;
    pk_frame_record frame;
    pk_custom_record custom;
};

/*
 * Copies a record into the layout that this host knows, but not what it points to. A record of an
 * unknown kind becomes an opaque one.
 */
pk_error *record_adopt(union any_record *ours, const pk_record *theirs);

static inline bool record_is_timed(const pk_record *record)
{
    return record->kind >= PK_RECORD_SPAN;
}

/* The field in which a record refers to an event that was defined before; or NULL. */
uint32_t *record_event_field(union any_record *record);

/* NULL, or what is wrong with a sample's labels. */
const char *record_check_labels(pk_array labels);

/* Has a definition point to the profile's copies of its texts, which last. */
void record_intern_texts(union any_record *record, struct profile *profile);

/*
 * A packed record has what it points to right behind it, but for labels and the texts of a
 * definition. One that has been moved, as through a file, must be linked again.
 */
size_t record_packed_size(union any_record *record);
void record_pack(union any_record *record, pk_record *room);
void record_link(pk_record *packed);

#endif
