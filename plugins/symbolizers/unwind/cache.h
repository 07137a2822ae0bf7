/*
 * Caches the rule of each address, at two levels. A table of sites, by module and offset, lasts for
 * the run and serves every process. In front of it is a direct-mapped table of runtime addresses,
 * so that most frames cost one cache line.
 */
#ifndef UNWIND_CACHE_H
#define UNWIND_CACHE_H

#include "base/table.h"
#include "site.h"

#include <profkit/symbolizer.h>

#define RECENT_RULE_BITS 14

struct recent_rule {
    uint64_t tag;     /* the runtime address, and whether it was interrupted */
    uint64_t version; /* see rule_cache.version */
    struct rule rule;
};

struct site_key {
    uint64_t offset;
    uint32_t module;
    uint32_t interrupted;
};

struct rule_cache {
    const pk_host *host;
    const struct machine *machine;
    pk_array mappings;
    uint64_t version; /* changes with the mappings, and with `check_interval` */

    bool reads_processes;               /* some JIT code is read from a live process */
    uint64_t check_interval;            /* JIT code is read again once in each */
    PK_VECTOR(struct image *) images;   /* by module */
    PK_VECTOR(struct image *) replaced; /* kept for the sites that still point into them */
    PK_TABLE(struct {
        struct site_key key;
        uint64_t check_interval;
        struct site site;
    }) sites;
    struct recent_rule recent[1 << RECENT_RULE_BITS];
};

struct rule_cache *cache_create(const pk_host *host, const struct machine *machine);
void cache_destroy(struct rule_cache *cache);

/* Chooses the process and the time that the calls below are about. */
void cache_select(struct rule_cache *cache, const pk_unwind_request *request);

/* NULL if no code is mapped there. It is valid until the next call on the cache. */
struct site *cache_site(struct rule_cache *cache, uint64_t address, bool interrupted);

struct rule cache_miss_(struct rule_cache *cache, uint64_t address, bool interrupted);

static inline struct rule cache_rule(struct rule_cache *cache, uint64_t address, bool interrupted)
{
    /* Addresses with the top bit set are the kernel's, and get no rule either way. */
    uint64_t tag = address | (uint64_t)interrupted << 63;
    struct recent_rule *recent = &cache->recent[tag * PK_HASH_FACTOR >> (64 - RECENT_RULE_BITS)];
    if (address >> 63)
        return frame_pointer_rule(cache->machine);
    if (__builtin_expect(recent->tag != tag || recent->version != cache->version, false))
        *recent =
            (struct recent_rule){tag, cache->version, cache_miss_(cache, address, interrupted)};
    return recent->rule;
}

#endif
