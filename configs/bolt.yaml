# One run gives a report to read, JSON, a pprof profile, and PROGRAM.fdata for llvm-bolt.
#     profkit run bolt.yaml -- ./program
collectors:
  - plugin: sample
    frequency: 4999
    stacks: none # BOLT needs only the sampled instruction
    # branches: true # far better, where the CPU has branch records
exporters:
  - plugin: text
  - plugin: json
    output: profile.json
  - plugin: pprof
    output: profile.pb.gz
  - plugin: fdata
