/* Runs a script in Duktape, with `rounds` and `seed` set. Usage: javascript FILE ROUNDS SEED */
#include "duktape.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static char text[1 << 16];
    FILE *file = argc == 4 ? fopen(argv[1], "r") : NULL;
    if (!file || !fread(text, 1, sizeof text - 1, file))
        return 2;
    fclose(file);
    duk_context *context = duk_create_heap_default();
    duk_push_int(context, atoi(argv[2]));
    duk_put_global_string(context, "rounds");
    duk_push_int(context, atoi(argv[3]));
    duk_put_global_string(context, "seed");
    int failed = duk_peval_string(context, text);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
