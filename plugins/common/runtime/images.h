/* Finds which modules are runtimes, and their symbols. */
#ifndef PLUGINS_COMMON_RUNTIME_IMAGES_H
#define PLUGINS_COMMON_RUNTIME_IMAGES_H

#include "runtime/state.h"

/* NULL if the module is no runtime. */
struct image *pk_runtime_image(struct pk_runtime_run *run, uint32_t id);

/* Its section is SHN_UNDEF if the image does not define it. */
GElf_Sym pk_runtime_symbol(struct image *image, const char *name);

void pk_runtime_images_clear(struct pk_runtime_run *run);

#endif
