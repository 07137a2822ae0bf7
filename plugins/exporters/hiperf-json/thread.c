#include "thread.h"

#include "tree.h"

#include <inttypes.h>

struct function {
    uint32_t key; /* its symbol */
    uint32_t file;
    uint64_t samples; /* of which it is the leaf, as is the next */
    uint64_t self;
    uint64_t total;
    const pk_weight *counted; /* the last in `total`, which a recursion must not add again */
};

typedef PK_TABLE(struct function) function_table;

static void add_functions(function_table *functions, const struct symbols *symbols,
                          const pk_indexes *stack, const pk_weight *weight)
{
    PK_EACH (symbol, stack) {
        struct function *function = pk_table_put(functions, symbol, NULL);
        function->file = (uint32_t)symbols->functions.rows[*symbol].key.file;
        function->total += function->counted == weight ? 0 : weight->weight;
        function->counted = weight;
        if (symbol == stack->rows) {
            function->samples += weight->samples;
            function->self += weight->weight;
        }
    }
}

static int by_file(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return a->file != b->file ? PK_COMPARE(a->file, b->file) : PK_COMPARE(a->key, b->key);
}

static void write_files(const function_table *functions, FILE *stream)
{
    PK_AUTO_VECTOR PK_VECTOR(struct function) sorted = {0};
    pk_append(&sorted, functions->rows, functions->count);
    pk_sort(&sorted, by_file);
    for (uint32_t first = 0, end = 0; first < sorted.count; first = end) {
        uint64_t self = 0;
        fprintf(stream, "%s{\"fileId\":%u,\"functions\":[", first ? "," : "",
                sorted.rows[first].file);
        for (; end < sorted.count && sorted.rows[end].file == sorted.rows[first].file; end++) {
            const struct function *function = &sorted.rows[end];
            fprintf(stream, "%s{\"symbol\":%u,\"counts\":[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]}",
                    end > first ? "," : "", function->key, function->samples, function->self,
                    function->total);
            self += function->self;
        }
        fprintf(stream, "],\"eventCount\":%" PRIu64 "}", self);
    }
}

void thread_write(struct symbols *symbols, const struct thread_weight *first,
                  const struct thread_weight *end, FILE *stream)
{
    PK_AUTO_TABLE function_table functions = {0};
    PK_AUTO_TABLE call_tree from_root = {0};
    PK_AUTO_TABLE call_tree from_leaf = {0};
    PK_AUTO_VECTOR pk_indexes stack = {0};
    uint64_t samples = 0, total = 0;
    for (const struct thread_weight *row = first; row != end; row++) {
        const pk_weight *weight = row->weight;
        stack.count = 0;
        for (pk_walk walk = pk_walk_start(symbols->report, weight->stack); pk_walk_next(&walk);)
            pk_push(&stack, symbol_of(symbols, walk.function));
        add_functions(&functions, symbols, &stack, weight);
        tree_add(&from_root, &stack, true, weight->weight);
        tree_add(&from_leaf, &stack, false, weight->weight);
        samples += weight->samples;
        total += weight->weight;
    }
    fprintf(stream, "{\"tid\":%d,\"eventCount\":%" PRIu64 ",\"sampleCount\":%" PRIu64 ",\"libs\":[",
            first->tid, total, samples);
    write_files(&functions, stream);
    fputs("],\"CallOrder\":", stream);
    tree_write(&from_root, stream);
    fputs(",\"CalledOrder\":", stream);
    tree_write(&from_leaf, stream);
    putc('}', stream);
}
