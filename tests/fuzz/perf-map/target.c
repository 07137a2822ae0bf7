/* A perf map. */
#include "../jitdump/questions.h"
#include "perfmap.h"
#include "rig.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PK_AUTO_CLOSE int fd = open(rig_file(data, size), O_RDONLY | O_CLOEXEC);
    PK_AUTO(naming_deinit) naming questions;
    naming_init(&questions, &LOOKUP);
    perfmap_faults faults;
    pk_error_destroy(perfmap_answer(fd, &questions, &faults));
    return 0;
}
