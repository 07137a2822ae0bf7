profkit_add_plugin(SOURCES daemon.c round.c schedule.c signals.c spool.c upload.c)
