/* A jitdump, read while it grows as in a live run, and asked about by time and without. */
#include "jitdump.h"
#include "questions.h"
#include "rig.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PK_AUTO_CLOSE int fd = open(rig_file(data, size / 2), O_RDONLY | O_CLOEXEC);
    PK_AUTO(jitdump_clear) jitdump dump = {.file.fd = fd};
    pk_error_destroy(jitdump_update(&dump));
    rig_file(data, size);
    pk_error_destroy(jitdump_update(&dump));
    PK_EACH_ROW (pk_question, question, LOOKUP.questions)
        if (jitdump_last_reuse(&dump, question->time) > question->time)
            abort();
    for (int by_time = 0; by_time < 2; by_time++) {
        PK_AUTO(naming_deinit) naming questions;
        naming_init(&questions, &LOOKUP);
        jitdump_answer(&dump, &questions, by_time, UINT64_MAX);
    }
    return 0;
}
