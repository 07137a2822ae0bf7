profkit_add_plugin(SOURCES daemon.c files.c inventory.c job.c round.c schedule.c signals.c spool.c
                           upload.c)
