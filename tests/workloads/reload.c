/*
 * Loads each library in turn, runs it, unloads it and deletes it. Prints where each was.
 * Usage: reload SECONDS LIBRARY...
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*run)(double seconds) = library ? dlsym(library, "run") : NULL;
        if (!run)
            return 1;
        printf("%p\n", (void *)run);
        run(strtod(argv[1], NULL));
        dlclose(library);
        unlink(argv[i]);
    }
    return 0;
}
