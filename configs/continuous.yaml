# Always-on profiling of a whole machine, at little cost. It needs root or CAP_PERFMON.
#   profkit daemon continuous.yaml --spool /var/lib/profkit --interval 5m --label service=web
#   profkit report -i /var/lib/profkit --label service=web -f html -o fleet.html
target:
  system: true
  duration: 10s
  exclude-self: true
collectors:
  - plugin: sample
    frequency: 99
exporters:
  - perfdata
