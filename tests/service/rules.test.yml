rule_files: [../../deploy/negotop.rules.yml]
evaluation_interval: 1m
tests:
  - name: a healthy, full pool raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="negotop"}', values: 1x300}
      - {series: negotop_ready, values: 1x300}
      - {series: negotop_cycle_age_seconds, values: 30x300}
      - {series: 'negotop_part_up{part="log"}', values: 1x100 0 0 1x200}
      - {series: negotop_pool_cores, values: 100x300}
      - {series: 'negotop_idle_cores{cause="unwanted"}', values: 50x300}
      - {series: 'negotop_idle_cores{cause="stranded"}', values: 10x300}
      - {series: 'negotop_waiting_jobs{cause="busy"}', values: 9x300}
      - {series: 'negotop_group_running_cores{group="g"}', values: 0x300}
      - {series: 'negotop_group_due_cores{group="g"}', values: 1x300}
      - {series: 'negotop_findings{code="schedd-error", level="fault", scope="pool"}', values: _x50 1 stale}
      - {series: 'negotop_findings{code="never-fits", level="warning", scope="user"}', values: 1x300}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[5h])
        eval_time: 5h
        exp_samples: []

  - name: the negotiator stops
    interval: 1m
    input_series:
      - {series: 'negotop_findings{code="negotiator-down", level="fault", scope="pool"}', values: _x5 1x20 stale}
      - {series: 'negotop_part_up{part="pool"}', values: 1x5 0x20}
    alert_rule_test:
      - {alertname: HTCondorNegotiatorDown, eval_time: 5m, exp_alerts: []}
      - alertname: HTCondorNegotiatorDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {code: negotiator-down, level: fault, scope: pool, severity: critical}
            exp_annotations:
              summary: Negotiation cycles have stopped, so no job is being matched.
              description: Check that condor_negotiator is running. The MasterLog says why it ended.
      - {alertname: NegotopPartDown, eval_time: 20m, exp_alerts: []}
      - {alertname: HTCondorPoolFault, eval_time: 20m, exp_alerts: []}
      - {alertname: HTCondorNegotiatorDown, eval_time: 27m, exp_alerts: []}

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="negotop"}', values: 0x300}
      - {series: negotop_ready, values: 1x300}
      - {series: 'negotop_part_up{part="pool"}', values: 0x300}
      - {series: negotop_pool_cores, values: 100x300}
      - {series: 'negotop_idle_cores{cause="draining"}', values: 15x300}
      - {series: 'negotop_idle_cores{cause="stranded"}', values: 10x300}
      - {series: 'negotop_waiting_jobs{cause="busy"}', values: 9x300}
      - {series: 'negotop_group_running_cores{group="g"}', values: 4x300}
      - {series: 'negotop_group_due_cores{group="g"}', values: 10x300}
      - {series: 'negotop_findings{code="schedd-error", level="fault", scope="pool"}', values: 1x295 stale 1x5}
      - {series: 'negotop_findings{code="never-fits", level="warning", scope="pool"}', values: 2x280 stale 2x20}
      - {series: 'negotop_findings{code="black-hole", level="fault", scope="pool"}', values: _x299 1 1}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5h
        exp_samples:
          - {labels: '{alertname="HTCondorBlackHole"}', value: 1}
          - {labels: '{alertname="HTCondorPoolFault"}', value: 1}
          - {labels: '{alertname="HTCondorPoolWarning"}', value: 1}
          - {labels: '{alertname="HTCondorCoresWasted"}', value: 1}
          - {labels: '{alertname="HTCondorGroupBelowDue"}', value: 1}
          - {labels: '{alertname="NegotopPartDown"}', value: 1}
          - {labels: '{alertname="NegotopSeesNoCycle"}', value: 1}
          - {labels: '{alertname="NegotopDown"}', value: 1}
    alert_rule_test:
      - alertname: HTCondorCoresWasted
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 25% of the cores are idle while jobs wait.
              description: '`negotop report` says why, and so does negotop_idle_cores.'
