/* Files that must not outlive profkit, such as an unfinished output or a socket. */
#ifndef CORE_SUPPORT_CLEANUP_H
#define CORE_SUPPORT_CLEANUP_H

/* The file is removed if profkit exits or is aborted before the same pointer is forgotten. */
void cleanup_add(const char *path);
void cleanup_forget(const char *path);

/* Removes them all. A signal handler may call it. */
void cleanup_run(void);

#endif
