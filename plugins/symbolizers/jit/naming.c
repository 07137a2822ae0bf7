#include "naming.h"

#include "base/sort.h"
#include "elf/demangle.h"

void naming_init(naming *self, const pk_lookup *lookup)
{
    *self = (naming){.lookup = lookup,
                     .answered = pk_allocate(lookup->questions.count, sizeof(bool)),
                     .unanswered = lookup->questions.count};
    PK_EACH_ROW (pk_question, question, lookup->questions)
        if (!self->addresses.count ||
            self->addresses.rows[self->addresses.count - 1].address != question->offset)
            pk_push(&self->addresses, (sampled_address){question->offset, PK_NONE, PK_NONE});
}

void naming_deinit(naming *self)
{
    pk_vector_clear(&self->addresses);
    pk_vector_clear(&self->scratch);
    free(self->answered);
}

void naming_reset(naming *self)
{
    PK_EACH (each, &self->addresses)
        each->first = each->last = PK_NONE;
}

bool naming_add_code(naming *self, uint64_t start, uint64_t size, uint32_t piece)
{
    uint32_t first = pk_count_below(&self->addresses, address, start);
    uint32_t i = first;
    for (; i < self->addresses.count && self->addresses.rows[i].address - start < size; i++) {
        sampled_address *covered = &self->addresses.rows[i];
        covered->first = PK_MIN(covered->first, piece);
        covered->last = piece;
    }
    return i != first;
}

const sampled_address *naming_address(const naming *self, uint32_t question)
{
    uint64_t address = PK_ROW(pk_question, self->lookup->questions, question)->offset;
    return &self->addresses.rows[pk_count_below(&self->addresses, address, address)];
}

void naming_answer(naming *self, uint32_t question, pk_symbol symbol)
{
    const char *plain = pk_demangle(symbol.name, &self->scratch);
    symbol.linkage_name = plain == symbol.name ? NULL : symbol.name;
    symbol.name = plain;
    uint64_t address = PK_ROW(pk_question, self->lookup->questions, question)->offset;
    self->lookup->answer(self->lookup, question, address, (pk_array){&symbol, 1, sizeof symbol});
    self->answered[question] = true;
    self->unanswered--;
}
