/* A parent and its child take their page faults in one function, and spend time in another. */
#include "../busy.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PARENT_PAGES = 8000,
    CHILD_PAGES = 4000
};

NOT_INLINED static void touch_pages(size_t pages)
{
    size_t page = (size_t)getpagesize();
    char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * page] = 1;
}

NOT_INLINED static void compute(void)
{
    BUSY_FOR(0.2);
}

int main(void)
{
    pid_t child = fork();
    touch_pages(child ? PARENT_PAGES : CHILD_PAGES);
    compute();
    wait(NULL);
    return 0;
}
