#include "cache.h"

#include "base/system.h"

/* How long a rule for JIT code is used before the code is looked at again. */
#define CHECK_INTERVAL (250 * PK_MILLISECOND)
#define INTERVAL_SHIFT 40

struct rule_cache *cache_create(const pk_host *host, const struct machine *machine)
{
    struct rule_cache *cache = pk_allocate_resident(1, sizeof *cache);
    cache->host = host;
    cache->machine = machine;
    return cache;
}

void cache_destroy(struct rule_cache *cache)
{
    PK_EACH (row, &cache->sites)
        site_clear(&row->site);
    PK_EACH (image, &cache->images)
        image_close(*image);
    PK_EACH (image, &cache->replaced)
        image_close(*image);
    pk_vector_clear(&cache->replaced);
    pk_table_clear(&cache->sites);
    pk_vector_clear(&cache->images);
    free(cache);
}

void cache_select(struct rule_cache *cache, const pk_unwind_request *request)
{
    if (cache->reads_processes)
        cache->check_interval = request->sample->header.time / CHECK_INTERVAL;
    cache->mappings = request->mappings;
    cache->version = request->mappings_version + (cache->check_interval << INTERVAL_SHIFT);
}

static const pk_mapping *find_mapping(pk_array mappings, uint64_t address)
{
    for (uint32_t low = 0, high = mappings.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const pk_mapping *mapping = PK_ROW(pk_mapping, mappings, middle);
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

static struct image *image_of(struct rule_cache *cache, uint32_t module)
{
    pk_fill(&cache->images, module + 1);
    struct image **image = &cache->images.rows[module];
    if (!*image) {
        *image = image_open(cache->host, cache->host->module(cache->host, module), cache->machine);
        cache->reads_processes |= (*image)->process != 0;
    }
    struct image *replacement = image_find_replacement(*image);
    if (replacement) {
        pk_push(&cache->replaced, *image);
        *image = replacement;
    }
    return *image;
}

struct site *cache_site(struct rule_cache *cache, uint64_t address, bool interrupted)
{
    /* A call may be the last instruction of its mapping. */
    uint64_t back = interrupted ? 0 : 1;
    const pk_mapping *mapping = find_mapping(cache->mappings, address - back);
    if (!mapping)
        return NULL;
    struct image *image = image_of(cache, mapping->module);
    uint64_t offset =
        image->kind == IMAGE_FILE ? address - mapping->start + mapping->offset : address;
    struct site_key key = {offset, mapping->module, interrupted};
    __typeof__(cache->sites.rows) row = pk_table_find(&cache->sites, &key);
    if (!row || row->site.image != image) {
        uint64_t link_address = address - back;
        if (image->kind == IMAGE_FILE &&
            !pk_elf_address_of(image->file, offset - back, &link_address))
            return NULL;
        row = pk_table_put(&cache->sites, &key, NULL);
        site_clear(&row->site);
        row->site = site_create(image, link_address + back, interrupted);
    } else if (image->process && row->check_interval != cache->check_interval) {
        site_refresh(&row->site);
    }
    row->check_interval = cache->check_interval;
    return &row->site;
}

struct rule cache_miss_(struct rule_cache *cache, uint64_t address, bool interrupted)
{
    const struct site *site = cache_site(cache, address, interrupted);
    return site ? site->rule : frame_pointer_rule(cache->machine);
}
