/* Passes for a Node.js whose V8 is yet to come, and prints any flags that it is given. */
#include <stdio.h>

void node_module_register(void);
const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv");
void v8_set_flags(const char *flags) __asm__("_ZN2v82V818SetFlagsFromStringEPKc");

void node_module_register(void)
{
}

const char *v8_version(void)
{
    return "99.1";
}

void v8_set_flags(const char *flags)
{
    puts(flags);
}

int main(void)
{
    return 0;
}
