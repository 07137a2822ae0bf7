/* What the fuzz targets share. */
#ifndef PROFKIT_TESTS_FUZZ_RIG_H
#define PROFKIT_TESTS_FUZZ_RIG_H

#include <profkit/error.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Knows every bundled plugin. libFuzzer sees the coverage only of what is loaded at its start. */
extern struct loader rig_loader;

/* The path of a regular file in memory that holds these bytes, until the next call. */
const char *rig_file(const uint8_t *data, size_t size);

/* Runs a pipeline, given as YAML, in this process. It must be valid; its inputs need not be. */
PK_PRINTF(1, 2) void rig_run(const char *format, ...);

/* Shows the bytes to a reader of other tools' profiles, and reports on them whatever it says. */
void rig_import(const char *collector, const uint8_t *data, size_t size);

#endif
