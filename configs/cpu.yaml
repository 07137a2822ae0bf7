# Where a program spends its CPU time:
#   profkit run cpu.yaml -- COMMAND...
collectors:
  - plugin: sample
    frequency: 999
    stacks: dwarf
report:
  sort: [comm, dso, func]
  limit-percent: 0.5
exporters:
  - plugin: text
