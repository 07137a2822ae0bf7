#include "runtime/launch.h"

struct launch {
    pk_launch shared; /* first: a call from the plugin finds the rest from it */
    pk_preparations *preparations;
};

void pk_preparations_set(pk_preparations *self, const char *name, const char *value)
{
    const char *old = getenv(name);
    pk_push(&self->variables, (struct variable){pk_strdup(name), old ? pk_strdup(old) : NULL});
    setenv(name, value, true);
}

static void set_variable(const pk_launch *shared, const char *name, const char *value)
{
    pk_preparations_set(((const struct launch *)shared)->preparations, name, value);
}

void pk_preparations_make(pk_preparations *self, const pk_host *host, pk_array command)
{
    struct launch launch = {
        {sizeof(pk_launch), .host = host, .command = command, .set_variable = set_variable}, self};
    pk_array offers = host->runtimes(host);
    PK_EACH_ROW (pk_offer, offer, offers) {
        const pk_runtime *calls = offer->extension;
        void *prepared = NULL;
        pk_error *error = calls->prepare ? calls->prepare(&launch.shared, &prepared) : NULL;
        if (error)
            pk_log(host, PK_LOG_NOTICE, "there will be no %s frames: %s", calls->language,
                   error->message);
        else if (prepared)
            pk_push(&self->plugins, (struct preparation){calls, prepared});
        pk_error_destroy(error);
    }
}

void pk_preparations_restore(pk_preparations *self)
{
    while (self->variables.count) {
        struct variable *variable = &self->variables.rows[--self->variables.count];
        if (variable->value)
            setenv(variable->name, variable->value, true);
        else
            unsetenv(variable->name);
        free(variable->name);
        free(variable->value);
    }
    pk_vector_clear(&self->variables);
}

void *pk_preparations_find(const pk_preparations *self, const pk_runtime *calls)
{
    PK_EACH (plugin, &self->plugins)
        if (plugin->calls == calls)
            return plugin->prepared;
    return NULL;
}

void pk_preparations_clear(pk_preparations *self)
{
    pk_preparations_restore(self);
    PK_EACH (plugin, &self->plugins)
        if (plugin->calls->release)
            plugin->calls->release(plugin->prepared);
    pk_vector_clear(&self->plugins);
}
