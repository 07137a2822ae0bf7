/* What a perf record or attr holds beyond that which profkit makes of it. */
#include "dump.h"
#include "perf_data/chunk.h"

#include <inttypes.h>

#define SHOWN_WORDS 16
#define SAMPLE_FIELDS                                                                     \
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER " \
    "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "   \
    "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"
#define READ_FIELDS "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_FILTERS                                                                      \
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK " \
    "IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS"
#define ATTR_FLAGS                                                                                \
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap " \
    "comm freq inherit_stat enable_on_exec task watermark precise_ip&1 precise_ip&2 mmap_data "   \
    "sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user "   \
    "mmap2 comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event "     \
    "aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap "                 \
    "defer_callchain defer_output"

/* `names` has a word for each bit, from bit 0. */
static void print_bits(dump *self, const char *label, uint64_t bits, const char *names)
{
    if (bits)
        fprintf(self->out, "\n  %s", label);
    for (int bit = 0; bits; bits >>= 1, bit++) {
        int length = (int)strcspn(names, " ");
        if (bits & 1 && length)
            fprintf(self->out, " %.*s", length, names);
        else if (bits & 1)
            fprintf(self->out, " bit-%d", bit);
        names += length + (names[length] == ' ');
    }
}

static void print_if_set(dump *self, const char *label, uint64_t value)
{
    if (value)
        fprintf(self->out, "\n  %s 0x%" PRIx64, label, value);
}

void dump_attr(dump *self, const struct perf_event_attr *attr)
{
    uint64_t flags; /* the bit fields, which follow read_format */
    memcpy(&flags,
           (const char *)attr + offsetof(struct perf_event_attr, read_format) + sizeof flags,
           sizeof flags);
    fprintf(self->out, "\n  type %u config 0x%llx size %u %s %llu", attr->type, attr->config,
            attr->size, attr->freq ? "frequency" : "period", attr->sample_period);
    print_bits(self, "sample_type", attr->sample_type, SAMPLE_FIELDS);
    print_bits(self, "read_format", attr->read_format, READ_FIELDS);
    print_bits(self, "flags", flags, ATTR_FLAGS);
    print_bits(self, "branch_sample_type", attr->branch_sample_type, BRANCH_FILTERS);
    print_if_set(self, "config1", attr->config1);
    print_if_set(self, "config2", attr->config2);
    print_if_set(self, "sample_regs_user", attr->sample_regs_user);
    print_if_set(self, "sample_stack_user", attr->sample_stack_user);
    print_if_set(self, "sample_regs_intr", attr->sample_regs_intr);
    print_if_set(self, "sample_max_stack", attr->sample_max_stack);
}

void dump_perf_header(dump *self, pk_array origin)
{
    pk_cursor body = pk_cursor_over(origin.rows, origin.count, 0);
    struct perf_event_header header = pk_perf_read_header(&body);
    const char *name = pk_perf_record_name(header.type);
    pk_chunk_piece piece;
    if (pk_chunk_read_piece(header.type, body, &piece))
        fprintf(self->out, "CHUNK kind %u", piece.kind);
    else if (name)
        fputs(name, self->out);
    else
        fprintf(self->out, "UNKNOWN type %u", header.type);
    fprintf(self->out, " size %u misc 0x%x", origin.count, header.misc);
}

static void print_sample(dump *self, pk_cursor body, const pk_raw_sample_record *decoded)
{
    if (decoded->event >= self->events.count)
        return;
    const struct perf_event_attr *attr = &self->events.rows[decoded->event].attr;
    pk_perf_sample sample;
    pk_perf_read_sample(&body, attr, &sample);
    if (decoded->registers.count == 0) /* they are there, but not for the unwinder */
        dump_stack_copy(self, sample.registers, sample.stack);
    for (uint32_t i = 0; i < sample.readings.count; i++) {
        pk_perf_reading reading = pk_perf_reading_at(&sample, attr, i);
        fprintf(self->out, "\n  reading    id %" PRIu64 " value %" PRIu64, reading.id,
                reading.value);
    }
    dump_words(self, "interrupt", sample.interrupt_registers);
    print_if_set(self, "weight", sample.weight);
    print_if_set(self, "data_src", sample.data_source);
    print_if_set(self, "transaction", sample.transaction);
    print_if_set(self, "phys_addr", sample.physical_address);
    print_if_set(self, "cgroup", sample.cgroup);
    print_if_set(self, "data_page_size", sample.data_page_size);
    print_if_set(self, "code_page_size", sample.code_page_size);
    print_if_set(self, "aux_size", sample.aux.count);
}

static void print_unused(dump *self, struct perf_event_header header, pk_cursor body)
{
    if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2) {
        pk_perf_mmap map = pk_perf_read_mmap(&body, header);
        fprintf(self->out,
                " pid %d tid %d start 0x%" PRIx64 " length 0x%" PRIx64 " offset 0x%" PRIx64,
                map.pid, map.tid, map.start, map.length, map.offset);
        dump_text(self, "path", map.path);
    } else if (header.type < PK_PERF_RECORD_ATTR || !pk_perf_record_name(header.type)) {
        uint32_t count = PK_MIN(pk_cursor_left(&body) / sizeof(uint64_t), SHOWN_WORDS);
        dump_words(self, "words", (pk_array){body.next, count, sizeof(uint64_t)});
    }
}

void dump_perf_details(dump *self, const pk_record *record)
{
    pk_cursor body = pk_cursor_over(record->origin.rows, record->origin.count, 0);
    struct perf_event_header header = pk_perf_read_header(&body);
    if (record->kind == PK_RECORD_OPAQUE)
        print_unused(self, header, body);
    else if (record->kind == PK_RECORD_RAW_SAMPLE)
        print_sample(self, body, (const pk_raw_sample_record *)record);
}
