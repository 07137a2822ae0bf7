#include "protobuf/message.h"

#include "base/text.h"
#include "export/events.h"

typedef struct byte_sink {
    ProtobufCBuffer buffer;
    pk_bytes *bytes;
} byte_sink;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
    pk_append(((byte_sink *)buffer)->bytes, data, size);
}

void pk_message_pack(const ProtobufCMessage *message, pk_bytes *bytes)
{
    byte_sink sink = {{append}, bytes};
    protobuf_c_message_pack_to_buffer(message, &sink.buffer);
}

char *pk_message_text(pk_arena *arena, const char *text)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *safe = pk_text_printable(text, &scratch);
    return pk_arena_text(arena, safe, strlen(safe));
}

char *pk_message_event_name(pk_arena *arena, const pk_event *event)
{
    PK_AUTO_FREE char *name = pk_format("%s%s", event->name, export_event_remark(event));
    return pk_message_text(arena, name);
}

char *pk_message_command(pk_arena *arena, const pk_source *source)
{
    PK_AUTO_VECTOR pk_scratch line = {0};
    for (uint32_t i = 0; i < source->command.count; i++)
        pk_text_append(&line, "%s%s", i ? " " : "", pk_array_text(source->command, i));
    return pk_message_text(arena, line.count ? line.rows : "");
}
