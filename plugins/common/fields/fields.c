#include "fields/fields.h"

bool pk_fields_are_wanted(const pk_host *host)
{
    return host->wants & PK_WANTS_LABELS || pk_option_list(host, "trace-fields").count;
}

void pk_fields_add_format(pk_fields *fields, const pk_host *host, const char *system,
                          const char *format)
{
    if (!pk_fields_are_wanted(host))
        return;
    pk_error *error = fields->self ? NULL
                                   : host->extension(host, "tracepoint-fields", PK_FIELD_DECODER,
                                                     (const void **)&fields->decoder);
    if (error) {
        pk_log(host, PK_LOG_WARNING, "the fields of tracepoints are not decoded: %s",
               error->message);
        pk_error_destroy(error);
        return;
    }
    fields->self = fields->self ?: fields->decoder->create(host);
    fields->decoder->add_format(fields->self, system, format);
}

void pk_fields_clear(pk_fields *fields)
{
    if (fields->self)
        fields->decoder->destroy(fields->self);
    fields->self = NULL;
}
