/* A trace is a series of packets, and each can be written by itself. */
#ifndef PROFKIT_PERFETTO_PACKET_H
#define PROFKIT_PERFETTO_PACKET_H

#include "protobuf/message.h"
#include "protobuf/perfetto.pb-c.h"

/* MESSAGE(PerfSample, PERF_SAMPLE, sample); declares an empty one. */
#define MESSAGE(Type, TYPE, name) Perfetto__Protos__##Type name = PERFETTO__PROTOS__##TYPE##__INIT
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

enum sequence_flags {
    SEQUENCE_BEGINS = 1,
    SEQUENCE_GOES_ON = 2
};

/* Adds it to `out`, as part of the trace's one sequence. */
void packet_add(Perfetto__Protos__TracePacket *packet, pk_bytes *out);

#endif
