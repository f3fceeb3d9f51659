# Runbooks and notes of an imaginary online shop, written by a model. Many have a neighbour that is a near miss.
orders-lag: |
  # Orders job: consumer lag

  The Flink job `orders-enrich` reads the Kafka topic `orders.v2`. The alert OrdersLagHigh fires above 50,000 records.

  ## Look
  1. Compare the input rate with the same hour last week. A sale can triple it.
  2. Open the job graph and find the first operator that is busy while those before it show backpressure.
  3. If that is the customer lookup, look at the latency of the profile service.
  4. If one subtask has most of the records, a single merchant is causing skew.

  ## Fix
  Take a savepoint, then raise the parallelism, up to the topic's 24 partitions. Never reset the offsets: that loses orders.
orders-checkpoints: |
  # Orders job: checkpoints fail

  The log of `orders-enrich` says "Checkpoint expired before completing".

  1. Look at the size of the last good checkpoint. Above 40 GB, the state's time to live has probably been removed.
  2. Look for 503 SlowDown from the object store.
  3. Switch on unaligned checkpoints if alignment takes most of the time.

  Three failures in a row restart the job, which then replays up to an hour.
pg-replica: |
  # PostgreSQL replica lag

  Reports read from pg-replica-02.fra.shop.internal. When it is behind the primary, dashboards show yesterday's figures.

  ## Find the cause
  ```sql
  select now() - pg_last_xact_replay_timestamp();
  select pid, state, query_start from pg_stat_activity order by query_start;
  ```
  A long analyst's query can block WAL replay. Cancel it with `pg_cancel_backend`.

  ## If the WAL is gone
  When the primary has already recycled the segment, rebuild the standby with pg_basebackup. It takes about three hours.
pg-connections: |
  # PostgreSQL: too many connections

  Clients get "FATAL: sorry, too many clients already" (SQLSTATE 53300) from pg-main-01.fra.shop.internal.

  1. Count sessions by application name.
  2. End those that have been idle in transaction for over ten minutes.
  3. Make sure that the service goes through PgBouncer on port 6432, and not straight to 5432.

  Do not raise max_connections. It needs a restart and only hides the leak.
pg-restore: |
  # Restoring PostgreSQL to a point in time

  Use this after a bad migration or an accidental DELETE. Backups are taken nightly by pgBackRest and kept for 35 days.

  1. Get the exact time of the damage from the audit log.
  2. Restore to a scratch host, never over the primary: `pgbackrest restore --type=time`.
  3. Export the lost rows and have the table's owner review them.
  4. Load them in one transaction.
oracle-table: |
  # ERP export: ORA-00942

  The nightly export from the finance system stops with "ORA-00942: table or view does not exist". The table is nearly
  always there. The vendor's monthly patch recreates the views and drops our grants. Ask the DBA to run
  `grant_export.sql`, then start the export again with the missed date.
oracle-undo: |
  # ERP export: ORA-01555

  "Snapshot too old" means that the export ran for longer than the undo retention, usually at the end of a month.
  Run it one company code at a time, after 02:00, when the posting batch has finished.
tls-renewal: |
  # Renewing TLS certificates

  cert-manager renews the public certificates 30 days before they expire. If it has not, visitors get
  NET::ERR_CERT_DATE_INVALID.

  1. Describe the Certificate and its Order to see which ACME challenge is stuck.
  2. The DNS challenge fails when the provider's token has been revoked.
  3. After the renewal, reload the edge proxies one by one.
ssh-keys: |
  # Rotating SSH keys on the bastion

  Every quarter, and whenever someone leaves. The bastion is 10.20.0.5. Add the new public key through the inventory
  repository, confirm that you can log in with it from a second terminal, and only then remove the old one.
gateway-reset: |
  # Gateway: connections reset

  The mobile app logs ERR_CONN_RESET in bursts, on about one request in a thousand. The load balancer keeps idle
  connections for 60 s. A backend whose keep-alive timeout is shorter closes them first. Set the backend's to 75 s.
gateway-504: |
  # Gateway: 504 at checkout

  The gateway gives up after 30 s. Customers see a spinner and then an error page when they try to pay.

  1. Open the trace of one slow request.
  2. If the time is spent at the card processor, switch the flag `psp_fallback` on.
  3. Tell support, because some cards will have been charged without an order.
disk-logs: |
  # Disk full on a log host

  Writes fail with ENOSPC, "No space left on device", most often on logs-03.

  1. `du -xh /var --max-depth=2` shows what has grown.
  2. If `df` and `du` disagree, a process holds a deleted file open: `lsof +L1`.
  3. `df -i` shows whether the inodes have run out.

  Compress or move logs. Audit logs must never be deleted.
k8s-oom: |
  # Pods are OOMKilled

  Exit code 137: the container went over its memory limit. For a JVM, keep the heap at 70% of the limit, since
  metaspace and direct buffers come on top. If usage climbs steadily for days it is a leak, so take a heap dump
  before you raise the limit. A java.lang.OutOfMemoryError in the log means that the heap itself is too small.
k8s-image: |
  # Pods cannot pull their image

  The status is ImagePullBackOff. Either the tag was never pushed because the pipeline failed, or the namespace's pull
  secret has expired. The registry removes untagged images after 14 days, so old digests disappear too.
rollback: |
  # Rolling back a release

  Roll back first and investigate afterwards. Anyone on call may do it without asking.

  1. `shipctl history SERVICE` lists the revisions.
  2. `shipctl rollback SERVICE REVISION`
  3. Watch the error rate for ten minutes.
  4. Lock the pipeline, so that the next merge does not deploy the fault again.

  Database migrations are not undone by this.
freeze: |
  # Release freeze

  Nothing is deployed to production from 20 November to 2 December, or on Fridays after 15:00. An exception needs the
  approval of the head of engineering, and a tested way back.
windows-update: |
  # Warehouse PCs: update error 0x80070005

  Access is denied because the label printer's agent locks the SoftwareDistribution folder. Stop the agent's service,
  run the update as administrator, and restart the computer before the morning shift.
vpn: |
  # VPN access

  We use WireGuard, at vpn.shop.example on UDP 51820. Download your profile from the identity portal. If the tunnel is
  up and internal names do not resolve, set the DNS server to 10.20.0.53. Hotel networks often block UDP.
postmortem: |
  # Writing a postmortem

  One is due within five working days of every severity 1 or 2 incident. It blames no one. It has a timeline, the impact
  on customers in numbers, the contributing causes, and actions that each have an owner and a date.
expenses: |
  # Travel and expenses

  Book trains for journeys under five hours. Hotels may cost up to 140 euros a night. Upload receipts within 30 days,
  and you are reimbursed with the next salary.
search-red: |
  # Elasticsearch cluster is red

  Product search returns partial results while a primary shard is unassigned. Ask `_cluster/allocation/explain` why.
  Above the flood-stage watermark, indices become read-only: add a data node, or drop the oldest index. The catalogue
  can be reindexed from the database in 40 minutes.
email-bounce: |
  # Receipts land in spam

  When mailbox providers reject our mail with 550 5.7.26, the DKIM signature or the SPF record is broken. That happens
  when marketing adds a sender and the record goes over ten DNS lookups. The DMARC reports show which source fails.
zh-pay-backpressure: |
  # 支付对账作业反压处理

  Flink 作业 `pay-reconcile` 出现反压时，对账结果会延迟，商户看不到当天的结算金额。

  ## 排查
  1. 在作业图中找到第一个繁忙的算子。
  2. 如果是写入 HBase 的算子，查看 RegionServer 是否存在热点。
  3. 如果只有个别子任务繁忙，说明数据倾斜，需要给商户号加盐。

  ## 处理
  先做保存点，再调大并行度。禁止跳过消息。
zh-mq-backlog: |
  # 短信队列积压

  RocketMQ 主题 `sms-send` 积压超过一万条时，用户收不到登录验证码。

  1. 确认消费者实例是否全部在线。
  2. 查看短信供应商是否返回 isv.BUSINESS_LIMIT_CONTROL，若是则切换到备用通道。
  3. 超过五分钟的验证码已经失效，可以直接丢弃；营销短信暂停发送。
zh-mysql-deadlock: |
  # MySQL 死锁

  库存服务报错 ERROR 1213 (40001)。通常是两个事务以不同的顺序更新同一批商品，互相等待对方的锁。

  用 `SHOW ENGINE INNODB STATUS` 查看最近一次死锁。修复办法是按商品编号排序后再更新，并缩短事务。应用应当自动重试三次。
zh-mysql-slow: |
  # MySQL 慢查询

  mysql-stock-01.sh.shop.internal 的 CPU 超过八成时，先看慢日志。

  1. 用 pt-query-digest 找出总耗时最多的语句。
  2. 用 EXPLAIN 确认是否全表扫描。
  3. 加索引必须用 gh-ost，并避开白天的高峰。
zh-mysql-failover: |
  # MySQL 主从切换

  主库宕机且五分钟内无法恢复时执行。

  1. 确认旧主库已经隔离，防止脑裂。
  2. 选择 GTID 最新的从库，等它回放完中继日志。
  3. 关闭只读，把虚拟地址 10.30.1.100 漂移过去。
  4. 通知各业务方核对最后一分钟的写入。
zh-redis-memory: |
  # Redis 内存告警

  写入时报 OOM command not allowed，说明已经达到 maxmemory。用 `redis-cli --bigkeys` 找出大键，用 UNLINK 删除，不要用 DEL。
  购物车的键必须设置过期时间。会话实例不允许开启淘汰策略，只能扩容。
zh-cache-avalanche: |
  # 缓存雪崩与穿透

  大量商品缓存在同一时刻失效，请求会全部打到数据库。过期时间要加随机抖动，热点商品要提前预热。
  对不存在的商品编号缓存空值，或者使用布隆过滤器。紧急情况下先在网关限流。
zh-cdn: |
  # CDN 刷新

  运营更换了首页图片，用户看到的仍然是旧图时，在控制台提交 URL 刷新，约五分钟生效。目录刷新每天只有一百次额度，
  而且会造成大量回源。静态资源的文件名应当带上哈希。域名是 static.shop.example。
zh-dns: |
  # 集群内域名解析失败

  服务日志出现 UnknownHostException 或 EAI_AGAIN。先看 CoreDNS 的副本是否被驱逐，再看节点的 conntrack 表是否已满。
  上游解析器是 10.30.0.53。把 ndots 调成 2 可以减少无效查询。
zh-node: |
  # Kubernetes 节点 NotReady

  1. 先封锁节点，避免新的 Pod 调度上去。
  2. 登录节点查看 kubelet 日志，出现 PLEG is not healthy 时重启 containerd。
  3. 十分钟内不能恢复就排空节点，并向云厂商提交工单。
zh-canary: |
  # 灰度发布流程

  新版本先给内部员工使用，然后按 1%、10%、50% 逐步放量，每个阶段至少观察三十分钟。错误率比基线高出千分之五就自动停止。
  涉及支付的变更需要两个人审批。
zh-oncall: |
  # 值班与升级制度

  每周一上午十点交接。一级告警必须在五分钟内响应，十五分钟没有进展就打电话给技术负责人。
  夜间处理过故障的同事第二天可以调休半天。换班需要提前在日历上登记。
zh-leak: |
  # 密钥泄露应急

  访问密钥被提交到公开仓库时，立即吊销，不要只删除提交记录。随后签发新密钥，检查审计日志中最近七天的调用，
  并在一小时内报告安全团队。涉及用户个人信息的，还要通知法务。
zh-refund: |
  # 重复扣款的退款

  用户同一笔订单被扣了两次钱时，先用支付流水号在渠道后台核实，再在财务系统发起原路退回。五千元以上需要主管审批。
  银行卡一般三到七个工作日到账。
zh-hive: |
  # 离线日报未产出

  销售日报应在早上七点前生成。调度任务 dws_sales_daily 依赖上游的订单分区，分区缺失时任务会一直等待。
  如果 YARN 队列被临时查询占满，先终止这些查询，再补跑当天的数据。
zh-ntp: |
  # 服务器时钟偏差

  时钟相差超过三十秒，接口签名会校验失败，返回 RequestTimeTooSkewed，雪花算法也会拒绝生成编号。
  用 `chronyc tracking` 查看偏差。数据库主机只能缓慢校正，不能直接跳变。
zh-onboarding: |
  # 新人入职指南

  第一天到前台领取笔记本电脑和门禁卡，开通邮箱并绑定双因素认证。导师会帮你申请代码仓库权限。
  第一周的目标是在测试环境完成一次上线。生产权限要在通过安全培训后才能申请。
zh-crawler: |
  # 恶意爬虫封禁

  商品详情页的流量突然上涨而下单量不变，多半是有人在抓取价格。在 WAF 中按来源网段和设备指纹统计，先开启滑块验证，
  无效再封禁。搜索引擎的蜘蛛在白名单里，不要误伤。
