# Where a program misses its instruction caches, and each process's miss rates:
#   profkit run icache.yaml -- COMMAND...
# On a machine without hardware counters, write cachesim in place of cachemiss.
collectors:
  - plugin: cachemiss
    mode: icache
report:
  sort: [pid, dso, func]
  combined: true
  per-process: true
  bounds: true
  inline: false
exporters:
  - plugin: text
