/* What the user should know about a profile, and what to run next. BOLT itself would not say. */
#ifndef PROFKIT_FDATA_ADVICE_H
#define PROFKIT_FDATA_ADVICE_H

#include "profile.h"

void advise_on_binary(const pk_host *host, const binary *target);

/* For a profile that was written to `path`. */
void advise_on_profile(const pk_host *host, const binary *target, const pk_event *event,
                       const profile *written, const char *path);

#endif
