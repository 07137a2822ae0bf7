/* The toy interpreter's data, as its runtime plugin has to know it. */
#ifndef TOY_H
#define TOY_H

#define TOY_NAME_SIZE 32

struct toy_function {
    char name[TOY_NAME_SIZE];
    const char *body;
};

/* A call in progress. It lies in the native frame that runs it. */
struct toy_frame {
    const struct toy_frame *caller;
    const struct toy_function *function;
};

#endif
