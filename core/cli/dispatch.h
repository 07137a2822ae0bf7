/* Finds the command that a command line names, and runs it. */
#ifndef CORE_CLI_DISPATCH_H
#define CORE_CLI_DISPATCH_H

/* `words` follow the program's name, and end with NULL. Returns the exit status. */
int dispatch(char **words);

#endif
