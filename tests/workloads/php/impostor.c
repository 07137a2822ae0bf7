/* Exports what identifies a PHP of version 9.9.9, and spins. API, DEBUG and ZTS describe it. */
#include "../busy.h"

#include <stdint.h>

#ifndef API
#define API 20220829
#endif
#ifndef DEBUG
#define DEBUG 0
#endif
#ifndef ZTS
#define ZTS 0
#endif

static struct {
    uint32_t size, api;
    uint8_t debug, zts;
    void *others[9];
    const char *version;
} core = {.api = API, .debug = DEBUG, .zts = ZTS, .version = "9.9.9"};

static void *bucket = &core;

struct {
    uint64_t head[2];
    void *buckets;
    uint32_t used;
} module_registry = {.buckets = &bucket, .used = 1};

void *zend_execute_ex;

int main(void)
{
    BUSY_FOR(0.2);
}
