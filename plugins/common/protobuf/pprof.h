/* Short names for the messages of pprof.proto. */
#ifndef PROFKIT_PROTOBUF_PPROF_H
#define PROFKIT_PROTOBUF_PPROF_H

#include "protobuf/pprof.pb-c.h"

typedef Perftools__Profiles__Profile pprof_profile;
typedef Perftools__Profiles__ValueType pprof_value_type;
typedef Perftools__Profiles__Sample pprof_sample;
typedef Perftools__Profiles__Label pprof_label;
typedef Perftools__Profiles__Mapping pprof_mapping;
typedef Perftools__Profiles__Location pprof_location;
typedef Perftools__Profiles__Line pprof_line;
typedef Perftools__Profiles__Function pprof_function;

#endif
