/*
 * The grammar of event texts, which is perf's. It knows no event.
 *
 *     list     = (event | "{" event ("," event)* "}" [":" modifiers]) ("," ...)*
 *     event    = name [":" modifiers] | name "/" terms "/" [modifiers]
 *     terms    = key ["=" value] ("," ...)*
 */
#ifndef PROFKIT_EVENTS_SYNTAX_H
#define PROFKIT_EVENTS_SYNTAX_H

#include "events/events.h"

#define PK_EVENTS_OPTION "events"
#define PK_MOST_PRECISE 3 /* the highest precise_ip */

typedef struct pk_written_event {
    const char *text; /* all of it, with its group's modifiers */
    const char *name;
    const char *terms;     /* or NULL */
    const char *modifiers; /* its own and its group's; or "" */
    bool follows;          /* it is in the group of the one before it */
    bool grouped;
} pk_written_event;

typedef PK_VECTOR(pk_written_event) pk_written_events;

pk_error *pk_parse_events(pk_pool *texts, const char *text, pk_written_events *written);

typedef struct pk_term {
    const char *key;
    const char *value; /* NULL if there is no "=" */
} pk_term;

typedef PK_VECTOR(pk_term) pk_terms;

void pk_parse_terms(pk_pool *texts, const char *text, pk_terms *terms);

/* Decimal, or hexadecimal after 0x. False unless all of the text is such a number. */
bool pk_parse_number(const char *text, uint64_t *number);

pk_error *pk_apply_modifiers(const char *modifiers, pk_event_spec *spec);

#endif
