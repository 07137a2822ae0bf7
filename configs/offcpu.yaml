# Where a program computes and where it waits. Waits have stacks only for root or with CAP_PERFMON.
#   profkit run offcpu.yaml -- COMMAND...
collectors:
  - plugin: sample
    events: [cpu-clock]
    offcpu: true
report:
  sort: [comm, dso, func]
  event: wall
  children: true
  limit-percent: 1
exporters:
  - plugin: text
