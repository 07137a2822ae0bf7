/*
 * A process under Valgrind dies if nobody reads its log, and cannot exec once the log's folder is
 * gone. So a small background process takes both over when profkit ends or is killed. It discards
 * the log until the last simulated process has exited, and then removes the folder.
 */
#ifndef CACHESIM_LOG_KEEPER_H
#define CACHESIM_LOG_KEEPER_H

#include <profkit/error.h>
#include <stdbool.h>

#define LOG_NAME "log"

/* The keeper takes over when the descriptor `lifeline` is closed. */
pk_error *log_keeper_start(const char *folder, int *lifeline);

/* Whether any process has the folder's log open for writing. Close your own descriptor first. */
bool log_has_writers(const char *folder);

void remove_folder(const char *folder);

#endif
