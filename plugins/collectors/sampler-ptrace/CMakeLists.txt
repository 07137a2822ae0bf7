profkit_add_plugin(SOURCES bias.c family.c ledger.c relay.c rounds.c sampler.c totals.c LIBRARIES profkit::ptrace)
