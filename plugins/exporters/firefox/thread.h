/* Writes a track as one of the profile's `threads`. */
#ifndef PROFKIT_FIREFOX_THREAD_H
#define PROFKIT_FIREFOX_THREAD_H

#include "export/tracks.h"

/* The viewer needs ids that differ, so `namesakes` counts the earlier tracks with this tid. */
void thread_write(FILE *stream, const pk_report *report, const struct track *track,
                  uint32_t namesakes);

#endif
