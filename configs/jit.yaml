# JIT frames and native frames in one stack. The runtime must write the names of its code:
#
#   profkit run jit.yaml -- node --perf-prof app.js
#   profkit run jit.yaml -- java -XX:+PreserveFramePointer \
#       -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit App
collectors:
  - plugin: sample
    frequency: 999
symbolizers: [unwind, elf, jit, kernel]
report:
  sort: [comm, dso, func]
exporters:
  - plugin: text
  - plugin: folded
    output: jit.folded
