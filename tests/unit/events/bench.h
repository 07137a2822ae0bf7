/* A made-up machine in a temporary folder, and a host that offers the tables of a test. */
#ifndef TESTS_EVENTS_BENCH_H
#define TESTS_EVENTS_BENCH_H

#include "base/text.h"
#include "events/definitions.h"
#include "unit.h"

typedef struct bench {
    pk_host host;
    pk_events events;
    pk_array offers;
    uint32_t offers_asked;
    pk_scratch warnings;
    char *root;
} bench;

int bench_create(void **state);
int bench_destroy(void **state);

#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, bench_create, bench_destroy)

void bench_write(const bench *rig, const char *path, const char *text);
void bench_write_pmu(const bench *rig, const char *pmu, const char *file, const char *text);

/* `cpu`, type 4, with AMD's format; or `cpu_core`, type 4, and `cpu_atom`, type 8. */
void bench_add_cpu(const bench *rig);
void bench_add_hybrid(const bench *rig);

/* Empties the list, adds the events of a text, and returns the first. */
const pk_event_spec *resolve(bench *rig, const char *text);

void assert_encodes(bench *rig, const char *text, const char *encodings);
void assert_refused(bench *rig, const char *text, const char *words);

#endif
