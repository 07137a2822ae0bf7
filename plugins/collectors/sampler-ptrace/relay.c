#include "relay.h"

#include "messages.h"
#include "perf_data/decoder.h"
#include "ptrace/snapshot.h"
#include "sampler/waited.h"

static pk_record header_of(const pk_message *message, uint32_t size, uint32_t kind)
{
    return (pk_record){.size = size,
                       .kind = kind,
                       .time = message->time,
                       .pid = message->pid,
                       .tid = message->tid,
                       .cpu = message->cpu};
}

void relay_init(struct relay *relay, const pk_host *host)
{
    *relay = (struct relay){.host = host, .describer = {.host = host, .batch = &relay->batch}};
}

pk_error *relay_describe(struct relay *relay, const pk_target *target)
{
    PK_AUTO_VECTOR pk_tasks tasks = {0};
    PK_AUTO_VECTOR pk_ids described = {0};
    pk_attachment attachment = {.target = target};
    pk_list_tasks(target, &tasks);
    PK_EACH (task, &tasks)
        pk_table_put(&attachment.threads, &task->tid, NULL)->pid = task->pid;
    pk_error *error = pk_describe_target(&relay->describer, &attachment, &relay->files, &described);
    pk_table_clear(&attachment.threads);
    return error;
}

static pk_error *emit_sample(struct relay *relay, const pk_message *message, pk_array snapshot,
                             uint32_t event, uint64_t weight)
{
    pk_raw_sample_record sample = {header_of(message, sizeof sample, PK_RECORD_RAW_SAMPLE),
                                   .event = event, .weight = weight};
    pk_snapshot_lend(snapshot, &relay->capture, &sample);
    return pk_emit(relay->host, &sample.header);
}

static pk_error *emit_wait(struct relay *relay, const pk_message *message, pk_array snapshot)
{
    pk_waited waited = {message->value, .flags = message->flags};
    pk_custom_record record = {header_of(message, sizeof record, PK_RECORD_CUSTOM),
                               PK_WAITED,
                               {&waited, sizeof waited, 1}};
    pk_error *error = pk_emit(relay->host, &record.header);
    return error || !snapshot.count ? error : emit_sample(relay, message, snapshot, EVENT_WAITS, 1);
}

static pk_error *emit_mappings(struct relay *relay, const pk_message *message, const char *text)
{
    PK_AUTO_FREE char *lines = pk_strdup(text);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        pk_mapping_record mapping = {.header =
                                         header_of(message, sizeof mapping, PK_RECORD_MAPPING)};
        pk_mapped_file file = {.pid = message->pid, .tid = message->tid};
        if (!pk_parse_maps_line(line, "??x?", &file, &mapping.offset))
            continue;
        mapping.identity = pk_perf_identify(&relay->batch, *file.path ? file.path : "//anon");
        mapping.identity.inode = file.id.inode;
        mapping.start = file.start;
        mapping.length = file.end - file.start;
        pk_describe_content(&relay->describer, &mapping, pk_hold_file(&relay->files, &file));
        pk_describe_moved_text(&relay->describer, &relay->files,
                               pk_batch_add(&relay->batch, &mapping.header));
    }
    return pk_batch_emit(&relay->batch, relay->host);
}

static void warn_of_refusal(const struct relay *relay, const pk_message *message)
{
    pk_log(
        relay->host, PK_LOG_WARNING, "%s",
        message->value
            ? "some of the target's time has no stacks, because a debugger or another tracer held "
              "it"
            : "some of the target's time has no stacks: tracing a process that is set-user-ID or "
              "not dumpable takes CAP_SYS_PTRACE, and under Yama so does one whose parent has "
              "ended");
}

pk_error *relay_message(struct relay *relay, const pk_message *message, pk_array bytes)
{
    const pk_host *host = relay->host;
    switch ((enum message_kind)message->kind) {
    case MESSAGE_RAN:
        return emit_sample(relay, message, bytes, EVENT_CLOCK, message->value);
    case MESSAGE_UNSEEN:
        pk_log(host, PK_LOG_NOTICE,
               "threads and processes that came and went between two samples ran for %s, which is "
               "shown with no stack; a higher frequency sees more of them",
               pk_duration((double)message->value).text);
        return emit_sample(relay, message, bytes, EVENT_CLOCK, message->value);
    case MESSAGE_WAITED:
        return emit_wait(relay, message, bytes);
    case MESSAGE_BORN: {
        const pk_task *parent = bytes.rows;
        pk_fork_record fork = {header_of(message, sizeof fork, PK_RECORD_FORK), parent->pid,
                               parent->tid};
        return pk_emit(host, &fork.header);
    }
    case MESSAGE_NAMED: {
        pk_thread_name_record name = {header_of(message, sizeof name, PK_RECORD_THREAD_NAME),
                                      bytes.rows};
        name.header.flags = message->flags;
        return pk_emit(host, &name.header);
    }
    case MESSAGE_MAPPED:
        return emit_mappings(relay, message, bytes.rows);
    case MESSAGE_ENDED: {
        pk_record end = header_of(message, sizeof end, PK_RECORD_EXIT);
        pk_describe_moved_text(&relay->describer, &relay->files, pk_batch_add(&relay->batch, &end));
        return pk_batch_emit(&relay->batch, host);
    }
    case MESSAGE_LOST: {
        pk_loss_record loss = {PK_RECORD_HEADER(pk_loss_record, PK_RECORD_LOSS),
                               .event = message->flags ? EVENT_CLOCK : PK_NONE,
                               .lost = message->value};
        loss.header.time = message->time;
        return pk_emit(host, &loss.header);
    }
    case MESSAGE_REFUSED:
        warn_of_refusal(relay, message);
        return NULL;
    case MESSAGE_SLOW:
        pk_log(host, PK_LOG_NOTICE,
               "the tracer could sample only every %s, because of %s; each sample weighs that "
               "much more",
               pk_duration((double)message->value).text,
               message->flags ? "its CPU limit" : "many threads, deep stacks or busy CPUs");
        return NULL;
    case MESSAGE_BIASED:
        pk_log(host, PK_LOG_WARNING,
               "system calls have %u%% of the samples but about %u%% of the CPU time, and the code "
               "just before them has too few: ptrace tends to stop a thread at its next call. The "
               "samplers perf and bpf have no such bias",
               (unsigned)message->value, (unsigned)message->flags);
        return NULL;
    case MESSAGE_UNMENDED:
        pk_log(host, PK_LOG_WARNING,
               "sampling may have ended some of the target's system calls with EINTR or a short "
               "count: this arm64 kernel does not give ptrace what it takes to make them again; "
               "the samplers perf and bpf have no such effect");
        return NULL;
    case MESSAGE_WATERMARK:
        return host->advance(host, message->time);
    }
    return NULL;
}

void relay_clear(struct relay *relay)
{
    pk_batch_clear(&relay->batch);
    pk_table_clear(&relay->describer.unreadable);
    pk_code_history_clear(&relay->describer.code_history);
    pk_held_files_clear(&relay->files);
    pk_capture_clear(&relay->capture);
}
