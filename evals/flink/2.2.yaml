# The cases of examples/flink on Flink 2.2. They share one recording, of a cluster that ran all their jobs at once.
# A solution only passes on what the tool points to, so `tenax eval check flink` also checks the tool.

- name: failure-2.2
  tags: [flink-2.2, failure, chinese]
  prompt: 发票导出（invoice）那个任务挂了，帮我看看是什么原因。
  <<: &trial
    agent: flink
    flink: recordings/2.2.json.gz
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

- name: restart-loop-2.2
  tags: [flink-2.2, restart-loop]
  prompt: Loyalty says it is running whenever I look, but members' balances hardly move. Why?
  <<: *trial
  expect:
    output: { cause: bad_record, operator: award-points }
  solution:
    - flink_diagnose: { job: loyalty }
    - *report

- name: lost-worker-2.2
  tags: [flink-2.2, lost-worker]
  prompt: The shipment thing is down. Did we break it?
  <<: *trial
  expect:
    output: { cause: infrastructure }
  solution:
    - flink_diagnose: { job: shipment }
    - *report

- name: backlog-2.2
  tags: [flink-2.2, backlog, chinese]
  prompt: clickstream 任务的延迟越来越大，瓶颈在哪里？
  <<: *trial
  expect:
    output: { cause: slow_operator, operator: classify-page }
  solution:
    - flink_diagnose: { job: clickstream }
    - *report

- name: skew-2.2
  tags: [flink-2.2, skew]
  prompt: The seller leaderboard lags, and more parallelism did not help. What is going on?
  <<: *trial
  expect:
    output: { cause: hot_key, operator: score-seller }
  solution:
    - flink_diagnose: { job: seller }
    - *report

- name: silent-source-2.2
  tags: [flink-2.2, silent-source, chinese]
  prompt: 能耗（energy）任务没有报错，但是下游收不到数据了。
  <<: *trial
  expect:
    output: { cause: upstream_silent, operator: "Source: meter-readings" }
  solution:
    - flink_diagnose: { job: energy }
    - *report

- name: stuck-watermark-2.2
  tags: [flink-2.2, stuck-watermark]
  prompt: The ad spend dashboard has been empty since the job started. Can you find out why?
  <<: *trial
  expect:
    output: { cause: idle_input, operator: "Source: partner-clicks" }
  solution:
    - flink_diagnose: { job: ad-spend }
    - *report

- name: checkpoint-timeout-2.2
  tags: [flink-2.2, checkpoint-timeout, chinese]
  prompt: 风控（fraud）任务的 checkpoint 老是失败，根因是什么？
  <<: *trial
  expect:
    output: { cause: back_pressure, operator: apply-rules }
  solution:
    - flink_diagnose: { job: fraud }
    - *report

- name: checkpoint-size-2.2
  tags: [flink-2.2, checkpoint-size]
  prompt: Something is off with the sessions job's checkpoints. Please have a look.
  <<: *trial
  expect:
    output: { cause: state_too_large, operator: build-session }
  solution:
    - flink_diagnose: { job: visitor }
    - *report

- name: checkpoint-storage-2.2
  tags: [flink-2.2, checkpoint-storage]
  prompt: Inventory has not had a good checkpoint for a while. What changed?
  <<: *trial
  expect:
    output: { cause: storage }
  solution:
    - flink_diagnose: { job: inventory }
    - *report

- name: healthy-2.2
  tags: [flink-2.2, healthy, chinese]
  prompt: 订单（order）任务现在有问题吗？
  <<: *trial
  expect:
    output: { cause: none }
  solution:
    - flink_diagnose: { job: order-totals }
    - *report

- name: long-window-2.2
  tags: [flink-2.2, long-window]
  prompt: Nothing has come out of the daily refunds job yet. Should I worry?
  <<: *trial
  expect:
    output: { cause: none }
  solution:
    - flink_diagnose: { job: refunds }
    - *report
