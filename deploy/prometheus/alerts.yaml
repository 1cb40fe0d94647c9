# Faults are alerted through rocectl's findings, not raw counters, so that the design's rails and waivers hold here too.
groups:
  - name: rocectl
    rules:
      - alert: RoCEFault
        expr: max by (host, rule) (rocectl_findings{severity="error"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} fails {{ $labels.rule }}"
          description: "Run `rocectl diagnose -w {{ $labels.host }}` for the evidence and the fix."

      - alert: RoCEFaultRecurs
        expr: max by (host, rule) (resets(rocectl_findings{severity="error"}[1h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rule }} comes and goes on {{ $labels.host }}"
          description: "Run `rocectl diagnose --prometheus URL -w {{ $labels.host }}` to judge the last hour."

      - alert: RoCERisk
        expr: max by (host, rule) (rocectl_findings{severity="warning"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.host }} has a warning from {{ $labels.rule }}"
          description: "`rocectl explain {{ $labels.rule }}` says what is at risk. A waiver in the design ends this alert."

      - alert: RoCEDeviceHangs
        expr: max by (host, message) (rocectl_read_problem_info{kind="missing"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.host }}, {{ $labels.message }}"
          description: Its settings are not being judged. Look for firmware timeouts in dmesg.

      - alert: RoCEDesignBroken
        expr: count(rocectl_design_valid == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The design file does not load on {{ $value }} of the hosts"
          description: They use its last good content, and will not start again. The log of rocectl serve gives the line.

      - alert: RoCEHostOutsideDesign
        expr: max by (host) (rocectl_host_in_design) == 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The design does not name {{ $labels.host }}"
          description: Add it to a group under hosts, so that its rails are checked.

      - alert: RoCEChecksStopped
        expr: max by (host) (changes(rocectl_check_timestamp_seconds[15m])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has stopped judging its settings"
          description: Its findings are stale. See the log of rocectl serve.

      - alert: RoCEExporterDown
        expr: up == 0 and on (job, instance) last_over_time(rocectl_build_info[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "rocectl serve does not answer at {{ $labels.instance }}"
          description: A fault on that host would raise no alert.
