/* Exports what identifies a Ruby, and spins. MAJOR and PATCH_LEVEL describe it. */
#include "../busy.h"

#ifndef MAJOR
#define MAJOR 3
#endif
#ifndef PATCH_LEVEL
#define PATCH_LEVEL 0
#endif

const char ruby_engine[] = "ruby";
const char ruby_version[] = {'0' + MAJOR, '.', '1', '.', '7', '\0'};
const int ruby_api_version[] = {MAJOR, 1, 0};
const int ruby_patchlevel = PATCH_LEVEL;

int main(void)
{
    BUSY_FOR(0.2);
}
