/* Rules from Go's table of functions, and what is known of its runtime. */
#ifndef UNWIND_GOLANG_H
#define UNWIND_GOLANG_H

#include "golang/functions.h"
#include "rule.h"

/*
 * False if the site is in no Go function. With RULE_SWITCHES_STACK the offsets hold only outside
 * the switch.
 */
bool go_rule(const pk_go_table *table, const struct machine *machine, uint64_t address,
             bool interrupted, struct rule *rule);

#endif
