/* What `profkit fleet` can do. */
#ifndef FLEET_VERBS_H
#define FLEET_VERBS_H

#include "fleet/server.h"
#include "syntax/syntax.h"

struct request {
    const pk_host *host;
    pk_fleet fleet;
    const pk_translation *given;
    const char *argument; /* the one after the URL, or NULL */
    bool wants_json;
};

pk_error *list_labels(struct request *request);
pk_error *show_cost(struct request *request);
pk_error *create_database(struct request *request);
pk_error *expire_recordings(struct request *request);

#endif
