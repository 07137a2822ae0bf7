profkit_add_plugin(SOURCES daemon.c files.c inventory.c job.c perfprofd.c perfprofd_conf.c
                           perfprofd_lists.c pushing.c round.c schedule.c signals.c spool.c upload.c
                   LIBRARIES profkit::perf_data PACKAGES zlib)
