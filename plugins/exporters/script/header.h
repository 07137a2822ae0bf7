/* The comments with which `perf script --header` begins. */
#ifndef PLUGINS_EXPORTERS_SCRIPT_HEADER_H
#define PLUGINS_EXPORTERS_SCRIPT_HEADER_H

#include <profkit/report.h>
#include <stdio.h>

void header_write(const pk_report *report, FILE *stream);

#endif
