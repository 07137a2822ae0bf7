#include "unit.h"

#include "base/memory.h"
#include "expression.h"

#include <dwarf.h>

enum {
    SP = 7,
    PC = 16,
    STACK_ADDRESS = 0x7000
};

static const uint64_t stack[] = {11, 0x1234567890, 33};

static enum outcome run(const Dwarf_Op *operations, size_t count, uint64_t pc, uint64_t *result)
{
    struct registers registers = {0};
    set_register(&registers, SP, STACK_ADDRESS);
    set_register(&registers, PC, pc);
    pk_raw_sample_record sample = {.stack_copy = {stack, sizeof stack, 1}};
    struct stack_copy copy = copy_of_sample(&sample, STACK_ADDRESS, sizeof *stack);
    struct location location;
    enum outcome outcome =
        evaluate(operations, count, &(struct environment){&registers, &copy, 0}, &location);
    *result = location.number;
    return outcome;
}

#define OP(name, ...) ((Dwarf_Op){.atom = DW_OP_##name, __VA_ARGS__})

#define RUN(pc, result, ...) \
    run((Dwarf_Op[]){__VA_ARGS__}, PK_COUNT_OF(((Dwarf_Op[]){__VA_ARGS__})), (pc), (result))

TEST(a_plt_stub_has_pushed_a_word_by_its_last_instruction)
{
    for (uint64_t pc = 0x1020; pc < 0x1030; pc++) {
        uint64_t cfa;
        assert_int_equal(RUN(pc, &cfa, OP(breg7, .number = 8), OP(breg16), OP(lit15), OP(and),
                             OP(lit11), OP(ge), OP(lit3), OP(shl), OP(plus)),
                         FOUND);
        assert_int_equal(cfa, STACK_ADDRESS + (pc < 0x102b ? 8 : 16));
    }
}

TEST(reads_the_copy_and_no_further)
{
    uint64_t value;
    assert_int_equal(RUN(0, &value, OP(breg7, .number = 8), OP(deref)), FOUND);
    assert_int_equal(value, 0x1234567890);
    assert_int_equal(RUN(0, &value, OP(breg7, .number = 8), OP(deref_size, .number = 2)), FOUND);
    assert_int_equal(value, 0x7890);
    assert_int_equal(RUN(0, &value, OP(breg7, .number = 17), OP(deref)), OUTSIDE_COPY);
    assert_int_equal(RUN(0, &value, OP(breg7, .number = -4096), OP(deref)), OUTSIDE_COPY);
    /* No larger copy would reach just below the stack pointer. */
    assert_int_equal(RUN(0, &value, OP(breg7, .number = -1), OP(deref)), INVALID_FRAME);
}

TEST(moves_operands_and_branches)
{
    uint64_t value;
    assert_int_equal(RUN(0, &value, OP(lit1), OP(lit2), OP(lit9), OP(rot), OP(drop), OP(minus)),
                     FOUND);
    assert_int_equal(value, 8);
    assert_int_equal(RUN(0, &value, OP(lit5), OP(lit1, .offset = 1),
                         OP(bra, .number = 1, .offset = 2), OP(neg, .offset = 5),
                         OP(plus_uconst, .number = 1, .offset = 6)),
                     FOUND);
    assert_int_equal(value, 6);
}

TEST(refuses_what_makes_no_sense)
{
    uint64_t value;
    assert_int_equal(RUN(0, &value, OP(breg3)), LACKS_REGISTER);
    assert_int_equal(RUN(0, &value, OP(bregx, .number = 9999)), LACKS_REGISTER);
    assert_int_equal(RUN(0, &value, OP(lit1), OP(plus)), INVALID_FRAME);
    assert_int_equal(RUN(0, &value, OP(lit1), OP(lit0), OP(div)), INVALID_FRAME);
    assert_int_equal(RUN(0, &value, OP(skip, .number = -3)), INVALID_FRAME);
    assert_int_equal(RUN(0, &value, OP(lit1), OP(skip, .number = -4, .offset = 1)), INVALID_FRAME);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plt_stub_has_pushed_a_word_by_its_last_instruction),
        cmocka_unit_test(reads_the_copy_and_no_further),
        cmocka_unit_test(moves_operands_and_branches),
        cmocka_unit_test(refuses_what_makes_no_sense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
