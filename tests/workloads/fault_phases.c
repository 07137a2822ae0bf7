/* Takes page faults in a burst, then slowly, so that the periods of samples vary widely. */
#include "busy.h"

#include <sys/mman.h>
#include <unistd.h>

#define BURST_PAGES 30000
#define SLOW_PAGES 300

static volatile char *fresh_pages(size_t count)
{
    size_t size = count * getpagesize();
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

NOT_INLINED static void burst(size_t page)
{
    volatile char *pages = fresh_pages(BURST_PAGES);
    for (size_t i = 0; i < BURST_PAGES; i++)
        pages[i * page] = 1;
}

NOT_INLINED static void trickle(size_t page)
{
    volatile char *pages = fresh_pages(SLOW_PAGES);
    for (size_t i = 0; i < SLOW_PAGES; i++) {
        pages[i * page] = 1;
        usleep(1000);
    }
}

int main(void)
{
    trickle(getpagesize());
    burst(getpagesize());
    return 0;
}
