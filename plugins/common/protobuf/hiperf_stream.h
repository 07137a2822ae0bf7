/* The framing of hiperf's protobuf report, and short names for its records. See hiperf.proto. */
#ifndef PROFKIT_PROTOBUF_HIPERF_STREAM_H
#define PROFKIT_PROTOBUF_HIPERF_STREAM_H

#include "protobuf/hiperf.pb-c.h"

#define PK_HIPERF_MAGIC "HIPERF_PB_"
#define PK_HIPERF_MAGIC_SIZE (sizeof PK_HIPERF_MAGIC - 1)
#define PK_HIPERF_VERSION 1

typedef OHOS__Developtools__Hiperf__Proto__HiperfRecord pk_hiperf_record;
typedef OHOS__Developtools__Hiperf__Proto__CallStackSample pk_hiperf_sample;
typedef OHOS__Developtools__Hiperf__Proto__CallStackSample__CallStackFrame pk_hiperf_frame;
typedef OHOS__Developtools__Hiperf__Proto__SampleStatistic pk_hiperf_statistic;
typedef OHOS__Developtools__Hiperf__Proto__SymbolTableFile pk_hiperf_file;
typedef OHOS__Developtools__Hiperf__Proto__VirtualThreadInfo pk_hiperf_thread;
typedef OHOS__Developtools__Hiperf__Proto__ReportInfo pk_hiperf_info;

/* PK_HIPERF_INIT(REPORT_INFO) initialises a message; PK_HIPERF_TYPE(INFO) is a record's type. */
#define PK_HIPERF_INIT(message) OHOS__DEVELOPTOOLS__HIPERF__PROTO__##message##__INIT
#define PK_HIPERF_TYPE(type) OHOS__DEVELOPTOOLS__HIPERF__PROTO__HIPERF_RECORD__RECORD_TYPE_##type

#endif
