#include "packet.h"

void packet_add(Perfetto__Protos__TracePacket *packet, pk_bytes *out)
{
    SET(*packet, trusted_packet_sequence_id, 1);
    if (!packet->has_sequence_flags)
        SET(*packet, sequence_flags, SEQUENCE_GOES_ON);
    MESSAGE(Trace, TRACE, trace);
    trace.n_packet = 1;
    trace.packet = &packet;
    pk_message_pack(&trace.base, out);
}
