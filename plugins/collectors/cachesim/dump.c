#include "dump.h"

#include "base/text.h"

#include <ctype.h>

#define EVENTS_LINE "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw"
#define NO_OBJECT "???" /* anything outside a .text section; its addresses are runtime ones */

/* A call or jump is written on two lines, and the second says where it came from. */
typedef enum transfer {
    NO_TRANSFER,
    CALL,
    JUMP
} transfer;

typedef struct reader {
    biases moved;
    profile *sum;
    uint64_t bias;
    uint64_t callee_bias;
    bool fileless;
    uint32_t function;
    transfer pending;
    uint64_t target;
    uint64_t count;
    uint64_t totals[COSTS];
    bool has_events;
    bool complete;
} reader;

/* Steps over a number, in decimal or after 0x, and the blanks behind it. */
static bool take_number(const char **text, uint64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *number = strtoull(*text, &end, (*text)[1] == 'x' ? 16 : 10);
    *text = end + strspn(end, " ");
    return true;
}

static bool take_prefix(const char **text, const char *prefix)
{
    if (!pk_starts_with(*text, prefix))
        return false;
    *text += strlen(prefix);
    return true;
}

/* Zeros at the end of a line are left out. */
static bool take_costs(const char *text, uint64_t costs[COSTS])
{
    for (cost i = 0; i < COSTS; i++)
        if (!take_number(&text, &costs[i]))
            costs[i] = 0;
    return !*text;
}

static void add_transfer(reader *in, uint64_t from)
{
    if (!in->count) /* a call that began before this dump */
        return;
    pk_table_put(&in->sum->instructions, &in->target, NULL)->arrivals += in->count;
    if (in->pending == JUMP)
        pk_table_put(&in->sum->instructions, &from, NULL)->departures += in->count;
    /* Each turn of a `rep` instruction is written as a jump to itself. */
    struct branch_ends ends = {from, in->target};
    if (ends.from != ends.to)
        pk_table_put(&in->sum->branches, &ends, NULL)->count += in->count;
}

static bool read_position(reader *in, const char *text)
{
    uint64_t address;
    uint64_t costs[COSTS];
    if (!take_number(&text, &address) || !take_costs(text, costs))
        return false;
    address += in->bias;
    if (in->pending) { /* the costs on a call's line are its callee's */
        add_transfer(in, address);
        in->pending = NO_TRANSFER;
        in->callee_bias = in->bias;
        return true;
    }
    instruction *here = pk_table_put(&in->sum->instructions, &address, NULL);
    here->function = in->function;
    here->fileless = in->fileless;
    for (cost i = 0; i < COSTS; i++) {
        here->costs[i] += costs[i];
        in->totals[i] += costs[i];
    }
    return true;
}

/* The manual parts a condition's two counts with a blank, but callgrind writes taken/executed. */
static bool read_transfer(reader *in, transfer kind, bool conditional, const char *text)
{
    uint64_t executed;
    if (!take_number(&text, &in->count) ||
        (conditional && !(take_prefix(&text, "/") && take_number(&text, &executed))) ||
        !take_number(&text, &in->target) || *text)
        return false;
    in->target += kind == CALL ? in->callee_bias : in->bias;
    in->pending = kind;
    return true;
}

static uint64_t bias_of(const reader *in, const char *path)
{
    return strcmp(path, NO_OBJECT) == 0 ? 0 : in->moved.of(in->moved.context, path);
}

static void enter_object(reader *in, const char *path)
{
    in->bias = in->callee_bias = bias_of(in, path);
    in->fileless = strcmp(path, NO_OBJECT) == 0;
}

static bool read_totals(reader *in, const char *text)
{
    uint64_t stated[COSTS];
    in->complete = true;
    return take_costs(text, stated) && memcmp(stated, in->totals, sizeof stated) == 0;
}

static bool read_line(reader *in, const char *text)
{
    if (in->has_events && isdigit((unsigned char)*text))
        return read_position(in, text);
    if (in->pending)
        return false;
    if (strcmp(text, EVENTS_LINE) == 0)
        in->has_events = true;
    else if (!in->has_events) /* the header, in which a command may take several lines */
        return true;
    else if (take_prefix(&text, "ob="))
        enter_object(in, text);
    else if (take_prefix(&text, "cob="))
        in->callee_bias = bias_of(in, text);
    else if (take_prefix(&text, "fn="))
        in->function = pk_pool_number(&in->sum->functions, text, strlen(text));
    else if (take_prefix(&text, "calls="))
        return read_transfer(in, CALL, false, text);
    else if (take_prefix(&text, "jump="))
        return read_transfer(in, JUMP, false, text);
    else if (take_prefix(&text, "jcnd="))
        return read_transfer(in, JUMP, true, text);
    else if (take_prefix(&text, "totals: "))
        return read_totals(in, text);
    return true;
}

static bool next_line(FILE *file, char **line, size_t *room)
{
    if (getline(line, room, file) < 0)
        return false;
    (*line)[strcspn(*line, "\n")] = '\0';
    return true;
}

pk_error *dump_read(FILE *dump, biases moved, profile *sum)
{
    reader in = {.moved = moved, .sum = sum};
    PK_AUTO_FREE char *line = NULL;
    size_t room = 0;
    for (unsigned long number = 1; next_line(dump, &line, &room); number++)
        if (!read_line(&in, line))
            return pk_fail("line %lu: %s", number,
                           in.complete ? "the costs do not add up to these totals"
                                       : "it is not in callgrind's format");
    if (!in.has_events)
        return pk_fail("it lacks the line '" EVENTS_LINE "'");
    return in.complete ? NULL : pk_fail("it is cut off; is the disk that holds $TMPDIR full?");
}

char *dump_command(const char *path)
{
    PK_AUTO_FCLOSE FILE *dump = fopen(path, "re");
    PK_AUTO_FREE char *line = NULL;
    size_t room = 0;
    while (dump && next_line(dump, &line, &room))
        if (pk_starts_with(line, "cmd:"))
            return PK_TAKE(line);
    return NULL;
}

void profile_clear(profile *sum)
{
    pk_table_clear(&sum->instructions);
    pk_table_clear(&sum->branches);
    pk_pool_clear(&sum->functions);
}
