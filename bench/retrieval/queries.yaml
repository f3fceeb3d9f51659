# Model-labelled, before any search was run: by the query's language and kind, each query with the document that answers it.
# In each list, thresholds were set on the first, third, fifth and so on. The others are held out.
en:
  keyword:
    the orders job is falling behind: orders-lag
    checkpoints keep expiring on the orders job: orders-checkpoints
    postgres replica is lagging: pg-replica
    too many connections to postgres: pg-connections
    renew the TLS certificate: tls-renewal
    rotate the bastion's SSH keys: ssh-keys
    The disk is full on a log host, please sort it out.: disk-logs
    roll back the last release of the cart service: rollback
    when is the release freeze?: freeze
    elasticsearch is red again: search-red
    Draft a postmortem for yesterday's incident.: postmortem
    our receipts are going to spam: email-bounce
  code:
    ORA-00942: oracle-table
    last night's run died with ora-01555, what now?: oracle-undo
    seeing ERR_CONN_RESET from some users: gateway-reset
    what does 0x80070005 mean: windows-update
    something is wrong with pg-replica-02: pg-replica
    pg-main-01.fra.shop.internal is alerting: pg-connections
    what is 10.20.0.5: ssh-keys
    ImagePullBackOff in staging: k8s-image
    got an OutOfMemoryError: k8s-oom
    who owns 10.30.1.100?: zh-mysql-failover
  paraphrase:
    somebody wiped a table by mistake and we need the data back: pg-restore
    browsers warn that our site is not secure: tls-renewal
    shoppers cannot finish buying, it just hangs: gateway-504
    the server has run out of storage: disk-logs
    my app keeps getting terminated for using too much RAM: k8s-oom
    undo the version that we just shipped: rollback
    how do I reach the office network from home: vpn
    how do I get my money back for a business trip: expenses
    customers say that our emails never arrive: email-bounce
    the reporting database has stale numbers: pg-replica
  cross-language:
    users are not receiving their login verification codes by SMS: zh-mq-backlog
    two transactions block each other in the inventory service: zh-mysql-deadlock
    an access key was pushed to a public repository: zh-leak
    a customer was charged twice for one order: zh-refund
    the home page still shows the old picture: zh-cdn
    what should a new employee do on the first day: zh-onboarding
    bots are scraping our prices: zh-crawler
    the server's clock is wrong: zh-ntp
  none:
    - hello
    - Thanks, that was all for today!
    - Write a Python function that reverses a linked list, and save it to solution.py.
    - What is the capital of Australia?
    - Make a bar chart of revenue by region from sales.csv.
    - Write a short poem about a database.
    - Fix the failing test in this repository and run the test suite.
    - Find three recent papers on protein folding and compare their results.
    - How do I set up a MongoDB sharded cluster?
    - Order pizza for the team on Friday.
    - Create a file notes.txt with the current date and time.
    - The office coffee machine shows error E-4417.
    - Translate this job advertisement into French.
    - Resize all images in this folder to 800 pixels.
    - >-
      Build a small command-line tool that keeps a reading list. It should store its data in a JSON file in the home
      folder. Each book has a title, an author, a status and a date. Add commands to add a book, remove one, and search
      by any word. Show an error when the file is locked or cannot be read. Keep a backup of the old file before every
      write. Sort the results by date, oldest first. Write tests for every command and run them. Do not use any
      package from outside the standard library. When you are done, write a short page of documentation with examples,
      and tell me how long the tests take. If something is unclear, make a sensible choice and say so in your answer.
    - >-
      I am planning a week in Portugal with two children in May. We land in Lisbon on a Saturday morning and leave from
      Porto. We do not want to rent a car. Suggest what to see each day, with no more than two hours of walking. One of
      the children is allergic to nuts, so name some safe dishes. We would like one day at the beach and one in the
      mountains. Museums are fine if they have something to touch. Put it all in a table, with a rough cost for each day
      and a total at the end. Also say what to do if it rains, and which tickets sell out early. Keep it to two pages,
      because I want to print it and give a copy to the grandparents.
zh:
  keyword:
    对账作业反压了: zh-pay-backpressure
    积压: zh-mq-backlog
    库存服务出现死锁怎么办: zh-mysql-deadlock
    帮我查一下慢查询: zh-mysql-slow
    主从切换的步骤是什么: zh-mysql-failover
    Redis内存满了: zh-redis-memory
    雪崩: zh-cache-avalanche
    域名解析失败: zh-dns
    灰度要观察多久: zh-canary
    值班怎么交接: zh-oncall
    今天的日报没有产出: zh-hive
    如何封禁爬虫: zh-crawler
  code:
    报错 ERROR 1213: zh-mysql-deadlock
    mysql-stock-01报警了: zh-mysql-slow
    日志里有EAI_AGAIN: zh-dns
    接口返回RequestTimeTooSkewed: zh-ntp
    dws_sales_daily 卡住了: zh-hive
    BUSINESS_LIMIT_CONTROL是什么意思: zh-mq-backlog
    10.30.0.53 连不上: zh-dns
    导出时报ORA-00942: oracle-table
  paraphrase:
    卖家说今天的账单金额一直没更新: zh-pay-backpressure
    数据库挂了，要让备机顶上: zh-mysql-failover
    不小心把密码传到了 GitHub 上: zh-leak
    顾客多付了一遍，想把钱要回来: zh-refund
    刚来公司需要办哪些手续: zh-onboarding
    机器的时间不准: zh-ntp
    网站的横幅换了但还是显示以前的: zh-cdn
    半夜出事没人接该找谁: zh-oncall
    怎样先让一小部分人试用新功能: zh-canary
    SQL 跑得特别久: zh-mysql-slow
  cross-language:
    网站证书过期了: tls-renewal
    磁盘空间不足: disk-logs
    怎么回滚刚才的发布: rollback
    出差住酒店怎么报销: expenses
    误删了数据，怎么恢复到某个时间点: pg-restore
    我们发的邮件进了垃圾箱: email-bounce
    容器因为内存超限被杀掉: k8s-oom
    事故复盘报告怎么写: postmortem
  none:
    - 你好
    - 谢谢，辛苦了
    - 写一首关于秋天的诗
    - 明天上海的天气怎么样
    - 用 Python 写一个快速排序，保存到 sort.py
    - 把这段话翻译成英文：我们下周一开会
    - 统计 sales.csv 里每个地区的销售额并画图
    - 推荐几本适合小学生的历史书
    - 公司食堂几点开门
    - 帮我做一个介绍新能源汽车的网页
    - 怎么训练一个图片分类模型
    - 红烧肉怎么做
