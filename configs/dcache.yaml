# Where a program misses its data caches, and each process's miss rates:
#   profkit run dcache.yaml -- COMMAND...
# On a machine without hardware counters, write cachesim in place of cachemiss.
collectors:
  - plugin: cachemiss
    mode: dcache
report:
  sort: [pid, dso, func]
  combined: true
  per-process: true
  bounds: true
  inline: false
exporters:
  - plugin: text
