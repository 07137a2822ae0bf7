/*
 * A toy interpreter. Each argument defines a function, and the first one is run. In a body, a name
 * calls that function, +NAME has native code call it twice, and a number uses that many
 * milliseconds of CPU time:
 *
 *     toy-interpreter 'work=parse render' 'parse=100 +lex' lex=300 render=300
 */
#include "toy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The running call. The plugin knows the interpreter by this symbol. */
const struct toy_frame *volatile toy_current;

void toy_call(const struct toy_function *function);

static struct toy_function functions[64];
static size_t function_count;

__attribute__((noinline)) static void burn(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static const struct toy_function *find(const char *name)
{
    for (size_t i = 0; i < function_count; i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    fprintf(stderr, "%s is not defined\n", name);
    exit(1);
}

__attribute__((noinline)) static void twice(const struct toy_function *function)
{
    for (volatile int i = 0; i < 2; i++)
        toy_call(function);
}

__attribute__((noinline)) void toy_call(const struct toy_function *function)
{
    /* It is filled in before it is linked, because a sample can come at any instruction. */
    volatile struct toy_frame frame = {toy_current, function};
    toy_current = (const struct toy_frame *)&frame;
    char word[sizeof function->name];
    int length = 0;
    for (const char *rest = function->body; sscanf(rest, "%31s%n", word, &length) == 1;
         rest += length) {
        if (word[0] >= '0' && word[0] <= '9')
            burn(strtol(word, NULL, 10));
        else if (word[0] == '+')
            twice(find(word + 1));
        else
            toy_call(find(word));
    }
    toy_current = frame.caller;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count && function_count < sizeof functions / sizeof *functions; i++) {
        struct toy_function *function = &functions[function_count++];
        const char *equals = strchr(arguments[i], '=');
        sscanf(arguments[i], "%31[^=]", function->name);
        function->body = equals ? equals + 1 : "";
    }
    if (function_count)
        toy_call(&functions[0]);
    return 0;
}
