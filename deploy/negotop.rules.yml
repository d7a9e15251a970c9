# Prometheus alert rules. They expect the scrape job to be called negotop.
groups:
  - name: negotop
    rules:
      - alert: HTCondorNegotiatorDown
        expr: negotop_findings{code="negotiator-down"} > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Negotiation cycles have stopped, so no job is being matched.
          description: Check that condor_negotiator is running. The MasterLog says why it ended.

      # It may fail a whole queue in minutes, so there is no wait.
      - alert: HTCondorBlackHole
        expr: max_over_time(negotop_findings{code="black-hole"}[3m]) > 0
        labels:
          severity: critical
        annotations:
          summary: Jobs are failing on one machine that succeed on the others.
          description: '`negotop check` or `journalctl -u negotop` names the machine.'

      # A finding may skip a cycle or two, which must not start the wait again. One whose scope is
      # "user", such as a typo in a job, wakes nobody.
      - alert: HTCondorPoolFault
        expr: max_over_time(negotop_findings{level="fault", scope="pool", code!~"negotiator-down|black-hole"}[3m]) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The pool has had the fault {{ $labels.code }} for ten minutes.
          description: '`negotop check` or `journalctl -u negotop` gives the details.'

      - alert: HTCondorPoolWarning
        expr: max_over_time(negotop_findings{level="warning", scope="pool"}[5m]) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The pool has had the warning {{ $labels.code }} for an hour.
          description: '`negotop check` or `journalctl -u negotop` gives the details.'

      # The other causes are no waste: nobody is known to want the core, or a job is about to start.
      - alert: HTCondorCoresWasted
        expr: |
          sum without (cause) (negotop_idle_cores{cause!~"unwanted|between-jobs|next-cycle|unknown"})
            / negotop_pool_cores > 0.2
          and sum without (cause) (negotop_waiting_jobs) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of the cores are idle while jobs wait.'
          description: '`negotop report` says why, and so does negotop_idle_cores.'

      - alert: HTCondorGroupBelowDue
        expr: negotop_group_running_cores < negotop_group_due_cores / 2 and negotop_group_due_cores >= 2
        for: 4h
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.group }} has held under half of what it is due for four hours.'
          description: '`negotop why {{ $labels.group }}` gives the cause.'

      # A daemon that is down does not answer negotop either, and has an alert of its own.
      - alert: NegotopPartDown
        expr: |
          negotop_part_up{part!="pool"} == 0
          or (negotop_part_up == 0 unless on (instance) negotop_findings{code=~".*-down"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: negotop cannot use its {{ $labels.part }}.
          description: '`journalctl -u negotop` says why.'

      - alert: NegotopSeesNoCycle
        expr: negotop_ready unless negotop_cycle_age_seconds
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: negotop has seen no negotiation cycle, so it can warn of nothing.
          description: Check that it follows the current NegotiatorLog.

      - alert: NegotopDown
        expr: up{job="negotop"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: negotop does not answer, so nothing watches the negotiator.
          description: '`systemctl status negotop` says why.'
