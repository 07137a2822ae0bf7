#include "sources.h"

#include "source/text.h"

#define CONTEXT_LINES 3

void sources_clear(source_set *set)
{
    PK_EACH (file, &set->files)
        pk_vector_clear(&file->lines);
    pk_table_clear(&set->files);
}

uint32_t sources_add_file(source_set *set, const char *path)
{
    return pk_table_intern(&set->files, &path, NULL);
}

void sources_want_line(source_set *set, uint32_t file, uint32_t line, const pk_module *module)
{
    pk_push(&set->files.rows[file].lines, line);
    set->files.rows[file].module = module;
}

static int ascending(const void *a, const void *b)
{
    return PK_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void add_excerpts(cJSON *lines, const source_text *text, pk_indexes *wanted)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    pk_sort(wanted, ascending);
    uint64_t number = 1;
    PK_EACH (line, wanted) {
        number = PK_MAX(number + CONTEXT_LINES, *line) - CONTEXT_LINES;
        for (; number <= (uint64_t)*line + CONTEXT_LINES && number <= text->starts.count;
             number++) {
            PK_AUTO_FREE char *key = pk_format("%lu", (unsigned long)number);
            json_add_text(lines, key, source_text_line(text, number, &scratch));
        }
    }
}

static bool add_text(cJSON *row, source_file *file, pk_array folders, const pk_report *report)
{
    PK_AUTO(source_text_clear) source_text text = {0};
    if (!source_text_read(&text, file->key, folders))
        return false;
    add_excerpts(cJSON_AddObjectToObject(row, "text"), &text, &file->lines);
    cJSON_AddBoolToObject(row, "newer", source_text_is_newer(&text, report, file->module));
    return true;
}

void sources_export(source_set *set, const pk_host *host, const pk_report *report, payload *out)
{
    pk_array folders = pk_option_list(host, "source-dir");
    bool with_text = pk_option_integer(host, "source") || folders.count;
    cJSON_AddBoolToObject(out->document, "withSource", with_text);

    cJSON *files = cJSON_AddArrayToObject(out->document, "files");
    PK_AUTO_VECTOR pk_texts missing = {0};
    PK_EACH (file, &set->files) {
        cJSON *row = json_add_row(files);
        json_add_text(row, "path", file->key);
        if (with_text && file->lines.count && !add_text(row, file, folders, report))
            pk_push(&missing, file->key);
    }
    if (missing.count) {
        pk_log(
            host, PK_LOG_HINT,
            "cannot read %u of %u source files, such as %s; --source-dir says where else to look",
            missing.count, set->files.count, missing.rows[0]);
    } else if (with_text && !set->files.count) {
        pk_log(host, PK_LOG_HINT, "no source text to include: no sample has a line; build with -g");
    }
}
