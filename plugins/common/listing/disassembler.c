#include "listing/disassembler.h"

#include "dynamic/library.h"
#include "optional.h"

#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>

/* From LLVM's C interface, which does not change between its versions. */
enum {
    LLVM_HEXADECIMAL_NUMBERS = 2,
    LLVM_REFERENCE_OF_BRANCH = 1
};
typedef const char *symbol_lookup(void *owner, uint64_t value, uint64_t *type, uint64_t address,
                                  const char **name);

enum {
    MNEMONIC_COLUMNS = 7,
    ARM64_INSTRUCTION_SIZE = 4,
    ARM64_PAGE_SIZE = 4096
};

static const struct {
    uint32_t machine;
    const char *family;
    const char *triple;
    const char *features;
} TARGETS[] = {
    {EM_X86_64, "X86", "x86_64-linux-gnu", ""},
    {EM_386, "X86", "i686-linux-gnu", ""},
    {EM_AARCH64, "AArch64", "aarch64-linux-gnu",
     "+v8.8a,+sve2,+sve2-aes,+sve2-sha3,+sve2-sm4,+sve2-bitperm,+sme,+mte,+crypto,+sha3,+sm4,"
     "+fullfp16,+fp16fml,+f32mm,+f64mm,+rand,+ls64"},
};

static const char *note_target(void *owner, uint64_t value, uint64_t *type, uint64_t address,
                               const char **name)
{
    (void)address;
    struct decoded *decoded = owner;
    if (*type == LLVM_REFERENCE_OF_BRANCH) {
        decoded->has_target = true;
        decoded->target = value;
    }
    *type = 0;
    *name = NULL;
    return NULL;
}

static void start_family(void *library, const char *family)
{
    static const char *const parts[] = {"TargetInfo", "TargetMC", "Disassembler"};
    for (size_t i = 0; i < PK_COUNT_OF(parts); i++) {
        PK_AUTO_FREE char *name = pk_format("LLVMInitialize%s%s", family, parts[i]);
        void (*initialize)(void) = dlsym(library, name);
        if (initialize)
            initialize();
    }
}

pk_error *disassembler_open(disassembler *self, uint32_t machine)
{
    *self = (disassembler){.machine = machine};
    size_t target = 0;
    while (target < PK_COUNT_OF(TARGETS) && TARGETS[target].machine != machine)
        target++;
    if (target == PK_COUNT_OF(TARGETS))
        return pk_fail("only x86 and arm64 code is disassembled, and its ELF machine is %u",
                       machine);
    if (!PK_HAS_LLVM)
        return pk_fail(PK_NOTE_LLVM);
    void *(*create)(const char *, const char *, const char *, void *, int, void *, symbol_lookup *);
    int (*set_options)(void *, uint64_t);
    const pk_library_call calls[] = {{"LLVMCreateDisasmCPUFeatures", &create},
                                     {"LLVMSetDisasmOptions", &set_options},
                                     {"LLVMDisasmInstruction", &self->decode},
                                     {"LLVMDisasmDispose", &self->dispose},
                                     {0}};
    void *library;
    pk_error *error = pk_library_load(LLVM_FILE, PK_NOTE_LLVM, calls, &library);
    if (error)
        return error;
    start_family(library, TARGETS[target].family);
    self->context = create(TARGETS[target].triple, "", TARGETS[target].features, &self->decoded, 0,
                           NULL, note_target);
    if (!self->context)
        return pk_fail(LLVM_FILE " was built without %s", TARGETS[target].family);
    set_options(self->context, LLVM_HEXADECIMAL_NUMBERS);
    return NULL;
}

void disassembler_close(disassembler *self)
{
    if (self->context)
        self->dispose(PK_TAKE(self->context));
}

/* LLVM takes some prefixes for instructions. */
static bool is_prefix(const char *text)
{
    static const char *const prefixes[] = {"lock", "rep",    "repne",    "data16",  "rex64",
                                           "cs",   "ds",     "es",       "fs",      "gs",
                                           "ss",   "addr32", "xacquire", "xrelease"};
    for (size_t i = 0; i < PK_COUNT_OF(prefixes); i++)
        if (strcmp(text, prefixes[i]) == 0)
            return true;
    return false;
}

/* Adds words with single spaces between them, but lines up the first operand. */
static void add_words(pk_scratch *out, char *text)
{
    for (char *word; (word = strsep(&text, " \t\n"));)
        if (*word)
            pk_text_append(out, "%*s%s",
                           !out->count ? 0 : PK_MAX(MNEMONIC_COLUMNS - (int)out->count, 0) + 1, "",
                           word);
}

/* LLVM gives these two a distance, where people look for an address. */
static void resolve_address(pk_scratch *text, uint64_t address)
{
    char *distance = pk_starts_with(text->rows, "adr") ? strrchr(text->rows, '#') : NULL;
    if (!distance || strchr(text->rows, '['))
        return;
    address -= pk_starts_with(text->rows, "adrp") ? address % ARM64_PAGE_SIZE : 0;
    address += (uint64_t)strtoll(distance + 1, NULL, 0);
    text->count = (uint32_t)(distance - text->rows);
    pk_text_append(text, "0x%" PRIx64, address);
}

const struct decoded *disassembler_decode(disassembler *self, const uint8_t *bytes, size_t size,
                                          uint64_t address)
{
    struct decoded *decoded = &self->decoded;
    *decoded = (struct decoded){0};
    PK_AUTO_VECTOR pk_scratch text = {0};
    for (bool goes_on = true; goes_on && decoded->size < size;) {
        char *piece = decoded->text;
        size_t used = self->decode(self->context, bytes + decoded->size, size - decoded->size,
                                   address + decoded->size, piece, sizeof decoded->text);
        if (!used)
            break;
        decoded->size += (uint32_t)used;
        goes_on = is_prefix(piece + strspn(piece, " \t"));
        add_words(&text, piece);
    }
    bool is_arm64 = self->machine == EM_AARCH64;
    if (!text.count) {
        *decoded = (struct decoded){(uint32_t)PK_MIN(size, is_arm64 ? ARM64_INSTRUCTION_SIZE : 1),
                                    .text = "(bad)"};
        return decoded;
    }
    if (is_arm64)
        resolve_address(&text, address);
    decoded->is_call =
        is_arm64 ? pk_starts_with(text.rows, "bl") : strstr(text.rows, "call") != NULL;
    snprintf(decoded->text, sizeof decoded->text, "%s", text.rows);
    return decoded;
}
