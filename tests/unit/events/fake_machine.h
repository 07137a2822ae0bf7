/* A made-up machine in a temporary folder, and a host that offers the tables of a test. */
#ifndef TESTS_EVENTS_FAKE_MACHINE_H
#define TESTS_EVENTS_FAKE_MACHINE_H

#include "base/text.h"
#include "events/definitions.h"
#include "unit.h"

typedef struct fake_machine {
    pk_host host;
    pk_events events;
    pk_array offers;
    uint32_t offers_asked;
    pk_scratch warnings;
    char *root;
} fake_machine;

int fake_create(void **state);
int fake_destroy(void **state);

#define MACHINE_TEST(name) cmocka_unit_test_setup_teardown(name, fake_create, fake_destroy)

void fake_write(const fake_machine *machine, const char *path, const char *text);
void fake_write_pmu(const fake_machine *machine, const char *pmu, const char *file,
                    const char *text);

/* `cpu`, type 4, with AMD's format; or `cpu_core`, type 4, and `cpu_atom`, type 8. */
void fake_add_cpu(const fake_machine *machine);
void fake_add_hybrid(const fake_machine *machine);

/* Empties the list, adds the events of a text, and returns the first. */
const pk_event_spec *resolve(fake_machine *machine, const char *text);

void assert_encodes(fake_machine *machine, const char *text, const char *encodings);
void assert_refused(fake_machine *machine, const char *text, const char *words);

#endif
