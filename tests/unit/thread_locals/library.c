/* A library with thread-local variables. It exports one function, whose name is NAME. */
__attribute__((visibility("default"))) long *NAME(int which);

static __thread long first = 1;
static __thread long second;

long *NAME(int which)
{
    return which ? &second : &first;
}
