/*
 * What the plugins that write protobuf share. The code that protoc-c generates from the schemas in
 * this folder is included as "protobuf/NAME.pb-c.h".
 *
 * Messages of one type that follow each other in a file read as one, with their repeated fields
 * joined. So a large message can be written in parts, without ever being whole in memory.
 */
#ifndef PROFKIT_PROTOBUF_MESSAGE_H
#define PROFKIT_PROTOBUF_MESSAGE_H

#include "base/vector.h"

#include <profkit/report.h>
#include <protobuf-c/protobuf-c.h>

/* A copy of `value` in the arena, since generated structs refer to their parts by pointer. */
#define PK_MESSAGE_COPY(arena, value) \
    ((__typeof__(value) *)pk_arena_copy((arena), &(value), sizeof(value)))

/* Adds the encoded message to `bytes`. */
void pk_message_pack(const ProtobufCMessage *message, pk_bytes *bytes);

/* A copy that is fit for a string field, and for the tools that print one: printable UTF-8. */
char *pk_message_text(pk_arena *arena, const char *text);

/* An event's name for a format that has no other place to say that it is simulated. */
char *pk_message_event_name(pk_arena *arena, const pk_event *event);

/* A source's command as one line. */
char *pk_message_command(pk_arena *arena, const pk_source *source);

#endif
