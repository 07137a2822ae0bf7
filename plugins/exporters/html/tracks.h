/*
 * Tracks are what the reader selects among. A track is a thread; in a diff, all threads of one
 * name. Past a limit, the lightest threads of each process share a track, and processes that are
 * left with no other track share theirs by name.
 */
#ifndef HTML_TRACKS_H
#define HTML_TRACKS_H

#include "base/table.h"
#include "payload.h"
#include "selection.h"

typedef struct track_key {
    const char *process;
    const char *comm; /* NULL for a shared track */
    int32_t pid;
    int32_t tid;
} track_key;

typedef struct track_set {
    PK_TABLE(struct {
        track_key key;
        uint32_t threads;
    }) tracks;
    uint32_t *by_thread; /* for each of the report's threads that has a shown weight */
} track_set;

void tracks_init(track_set *set, const selection *chosen, uint32_t limit);
void tracks_deinit(track_set *set);
void tracks_export(const track_set *set, payload *out);

#endif
