# How often a program does each thing, with the metrics that follow from the counts:
#   profkit run count.yaml -- COMMAND...
collectors:
  - plugin: count
    events:
      - task-clock
      - context-switches
      - cpu-migrations
      - page-faults
      - "{cycles,instructions}"
      - "{branches,branch-misses}"
exporters:
  - plugin: text
