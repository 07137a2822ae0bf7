# Reports from a recording, as `profkit report --children` does, and saves the stacks as well.
#   profkit record -- ./program
#   profkit run report.yaml
# Choose other files with --set perfdata.inputs=FILE.
collectors:
  - plugin: perfdata
    inputs: [perf.data]
report:
  sort: [comm, dso, func]
  children: true
  limit-percent: 0.5
exporters:
  - plugin: text
  - plugin: folded
    output: profile.folded
