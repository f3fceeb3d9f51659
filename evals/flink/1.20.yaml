# The cases of examples/flink on Flink 1.20. They share one recording, of a cluster that ran all their jobs at once.
# A solution only passes on what the tool points to, so `tenax eval check flink` also checks the tool.

- name: failure-1.20
  tags: [flink-1.20, failure]
  prompt: The invoice job died a little while ago. What happened?
  <<: &trial
    agent: flink
    flink: recordings/1.20.json.gz
    budget: { turns: 8 }
  expect:
    output: { cause: bad_record, operator: add-tax }
  solution:
    - flink_diagnose: { job: invoice }
    - &report
      terminate:
        status: success
        output:
          fault: '{{found:Points to. fault (\w+)}}'
          cause: '{{found:Points to.* cause (\w+)}}'
          operator: '{{found:Points to.* operator "([^"]*)"}}'
          evidence: As the tool shows.
          fix: As the runbook says.
          not_ruled_out: Nothing.

- name: restart-loop-1.20
  tags: [flink-1.20, restart-loop, chinese]
  prompt: 会员积分（loyalty）任务看着是在运行，但积分一直没更新，怎么回事？
  <<: *trial
  expect:
    output: { cause: bad_record, operator: award-points }
  solution:
    - flink_diagnose: { job: loyalty }
    - *report

- name: lost-worker-1.20
  tags: [flink-1.20, lost-worker]
  prompt: Parcel statuses stopped updating. I think it is the shipment job. Nobody has deployed anything.
  <<: *trial
  expect:
    output: { cause: infrastructure }
  solution:
    - flink_diagnose: { job: shipment }
    - *report

- name: backlog-1.20
  tags: [flink-1.20, backlog]
  prompt: Clickstream data reaches the warehouse later and later. Where is it stuck?
  <<: *trial
  expect:
    output: { cause: slow_operator, operator: classify-page }
  solution:
    - flink_diagnose: { job: clickstream }
    - *report

- name: skew-1.20
  tags: [flink-1.20, skew, chinese]
  prompt: 卖家排行（seller）任务积压越来越多，加了并行度也没用，为什么？
  <<: *trial
  expect:
    output: { cause: hot_key, operator: score-seller }
  solution:
    - flink_diagnose: { job: seller }
    - *report

- name: silent-source-1.20
  tags: [flink-1.20, silent-source]
  prompt: Billing gets nothing from the energy job any more, and there are no errors.
  <<: *trial
  expect:
    output: { cause: upstream_silent, operator: "Source: meter-readings" }
  solution:
    - flink_diagnose: { job: energy }
    - *report

- name: stuck-watermark-1.20
  tags: [flink-1.20, stuck-watermark, chinese]
  prompt: 广告花费（ad spend）报表一直是空的，任务却显示正常，查一下。
  <<: *trial
  expect:
    output: { cause: idle_input, operator: "Source: partner-clicks" }
  solution:
    - flink_diagnose: { job: ad-spend }
    - *report

- name: checkpoint-timeout-1.20
  tags: [flink-1.20, checkpoint-timeout]
  prompt: We keep getting checkpoint alerts for the fraud job. What is behind them?
  <<: *trial
  expect:
    output: { cause: back_pressure, operator: apply-rules }
  solution:
    - flink_diagnose: { job: fraud }
    - *report

- name: checkpoint-size-1.20
  tags: [flink-1.20, checkpoint-size]
  prompt: Checkpoints of the visitor job worked at first, and now none does. Why?
  <<: *trial
  expect:
    output: { cause: state_too_large, operator: build-session }
  solution:
    - flink_diagnose: { job: visitor }
    - *report

- name: checkpoint-storage-1.20
  tags: [flink-1.20, checkpoint-storage, chinese]
  prompt: 库存同步（inventory）任务的 checkpoint 突然全部失败了，帮忙排查。
  <<: *trial
  expect:
    output: { cause: storage }
  solution:
    - flink_diagnose: { job: inventory }
    - *report

- name: healthy-1.20
  tags: [flink-1.20, healthy]
  prompt: Someone said that the orders job looks slow. Is anything wrong with it?
  <<: *trial
  expect:
    output: { cause: none }
  solution:
    - flink_diagnose: { job: order-totals }
    - *report

- name: long-window-1.20
  tags: [flink-1.20, long-window]
  prompt: The refunds job has not written anything since it started. Is it broken?
  <<: *trial
  expect:
    output: { cause: none }
  solution:
    - flink_diagnose: { job: refunds }
    - *report
