/*
 * Weights that a file gives as bare numbers. They may have decimals, and do not say how many
 * samples they stand for.
 *
 * The host's weights are integers, so an event with decimals is kept in tenths, hundredths and so
 * on, and has a scale. Files that are merged must agree on that scale.
 */
#ifndef PROFKIT_IMPORT_AMOUNTS_H
#define PROFKIT_IMPORT_AMOUNTS_H

#include "import/import.h"

#define PK_IMPORT_DECIMALS_LIMIT 9

/* What the amounts of one or more files need. */
typedef struct pk_import_precision {
    uint32_t decimals;
    long double total;
} pk_import_precision;

/* Adds a sample whose weight and count are yet to be worked out from `amount`. */
void pk_import_add_amount(pk_import *import, pk_import_sample sample, long double amount);

void pk_import_measure_amounts(const pk_import *import, pk_import_precision *precision);

/* Works out the weights and counts. `precision` must have been measured on this import too. */
void pk_import_convert_amounts(pk_import *import, pk_import_precision precision);

/*
 * If the weights of an event are evidently multiples of one sampling period, this sets the count
 * of each sample from that, and returns the period. Otherwise it returns 0.
 */
uint64_t pk_import_count_periods(pk_import *import, uint32_t event);

#endif
