#include "base/help.h"

#include "base/text.h"

enum {
    PAGE_COLUMNS = 100,
    TERM_COLUMNS = 32
};

void pk_help_wrap(const char *text, size_t indent)
{
    for (size_t room = PAGE_COLUMNS - indent; strlen(text) > room;) {
        const char *space = memrchr(text, ' ', room + 1);
        if (!space && !(space = strchr(text, ' ')))
            break;
        printf("%.*s\n%*s", (int)(space - text), text, (int)indent, "");
        text = space + 1;
    }
    puts(text);
}

void pk_help_entry(const char *term, const char *text)
{
    int used = printf("  %s", term);
    if (used + 2 > TERM_COLUMNS) {
        putchar('\n');
        used = 0;
    }
    printf("%*s", TERM_COLUMNS - used, "");
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    pk_help_wrap(pk_text_printable(text, &scratch), TERM_COLUMNS);
}
