# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'rocectl_findings{host="drifted",rule="qos-trust",severity="error"}', values: 0x4 8x60}
      - {series: 'rocectl_findings{host="blip",rule="traffic-loss",severity="error"}', values: 0x4 1 0x60}
      - {series: 'rocectl_findings{host="flaps",rule="link-flap",severity="error"}', values: 0 1 0 1 0 1 0x60}
      - {series: 'rocectl_findings{host="risky",rule="pfc-watchdog",severity="warning"}', values: 1x60}
      - {series: 'rocectl_read_problem_info{host="hung",kind="missing",message="mlx5_0 gave no answer"}', values: 1x60}
      - {series: 'rocectl_read_problem_info{host="blip",kind="denied",message="reading ACS needs root"}', values: 1x60}
      - {series: 'rocectl_design_valid{host="blip"}', values: 1x9 0x60}
      - {series: 'rocectl_host_in_design{host="new"}', values: 0x60}
      - {series: 'rocectl_host_in_design{host="blip"}', values: 1x60}
      - {series: 'rocectl_check_timestamp_seconds{host="hung"}', values: 7x60}
      - {series: 'rocectl_check_timestamp_seconds{host="blip"}', values: 0+60x60}
      - {series: 'rocectl_build_info{job="roce",instance="gone:9791"}', values: 1x9}
      - {series: 'up{job="roce",instance="gone:9791"}', values: 1x9 0x60}
      - {series: 'up{job="other",instance="gone:9100"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname, host) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="RoCEDeviceHangs",host="hung"}', value: 1}
      - expr: count by (alertname, host) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RoCEFault",host="drifted"}', value: 1}
          - {labels: '{alertname="RoCEFaultRecurs",host="flaps"}', value: 1}
          - {labels: '{alertname="RoCERisk",host="risky"}', value: 1}
          - {labels: '{alertname="RoCEDeviceHangs",host="hung"}', value: 1}
          - {labels: '{alertname="RoCEDesignBroken"}', value: 1}
          - {labels: '{alertname="RoCEHostOutsideDesign",host="new"}', value: 1}
          - {labels: '{alertname="RoCEChecksStopped",host="hung"}', value: 1}
          - {labels: '{alertname="RoCEExporterDown"}', value: 1}
