// What the fake HertzBeat knows: three monitor types, cut short, and a small company's monitors.

const NUMBER = 0;
const TEXT = 1;

const param = (field, en, zh, type, more) => ({ field, name: { "zh-CN": zh, "en-US": en }, type, ...more });
const host = param("host", "Target Host", "目标Host", "host", { required: true });
const port = (defaultValue) =>
  param("port", "Port", "端口", "number", { required: true, range: "[0,65535]", defaultValue });
const username = (more) => param("username", "Username", "用户名", "text", { limit: 50, ...more });
const password = (more) => param("password", "Password", "密码", "password", more);
const timeout = (more) => param("timeout", "Timeout(ms)", "超时时间(ms)", "number", more);
const field = (name, en, zh, type, unit = null, label = false) => ({ name, en, zh, type, unit, label });
const group = (name, en, zh, ...fields) => ({ name, en, zh, fields });

/** A type's first group decides whether a monitor is up. */
export const APPS = {
  linux: {
    ...{ category: "os", en: "OS Linux", zh: "Linux操作系统" },
    params: [
      host,
      port("22"),
      timeout({ range: "[400,200000]", defaultValue: "6000" }),
      param("reuseConnection", "Reuse Connection", "复用连接", "boolean", { required: true, defaultValue: "true" }),
      username({ required: true }),
      password(),
      // A secret, though its type does not say so.
      param("privateKey", "PrivateKey", "私钥", "textarea", { hide: true }),
    ],
    groups: [
      group("basic", "Basic Info", "系统基本信息", field("hostname", "Host Name", "主机名称", TEXT, null, true)),
      group(
        ...["cpu", "CPU Info", "CPU 信息"],
        field("cores", "Cores", "核数", TEXT),
        field("load", "Load", "负载", TEXT),
        field("usage", "Usage", "使用率", NUMBER, "%"),
      ),
      group(
        ...["memory", "Memory Info", "内存信息"],
        field("total", "Total Memory", "总内存容量", TEXT, "Mb"),
        field("used", "User Program Memory", "用户程序内存量", NUMBER, "Mb"),
        field("usage", "Memory Usage", "内存使用率", NUMBER, "%"),
      ),
      group(
        ...["disk_free", "File System", "文件系统"],
        field("filesystem", "Filesystem", "文件系统", TEXT),
        field("usage", "Usage", "使用率", NUMBER, "%"),
        field("mounted", "Mounted", "挂载点", TEXT, null, true),
      ),
    ],
  },
  website: {
    ...{ category: "service", en: "WEBSITE", zh: "网站监测" },
    params: [
      host,
      port("80"),
      param("uri", "URI", "相对路径", "text", { limit: 200, placeholder: "/health" }),
      param("ssl", "HTTPS", "启用HTTPS", "boolean", { required: true }),
      timeout({ hide: true }),
      param("authType", "Auth Type", "认证方式", "radio", {
        hide: true,
        options: ["Basic Auth", "Digest Auth"].map((value) => ({ label: value, value })),
      }),
      username({ hide: true }),
      password({ hide: true }),
    ],
    groups: [
      group(
        ...["summary", "Summary", "概要"],
        field("responseTime", "Response Time", "响应时间", NUMBER, "ms"),
        field("keyword", "Keyword", "关键词数量", NUMBER),
      ),
    ],
  },
  mysql: {
    ...{ category: "db", en: "Mysql DB", zh: "Mysql数据库" },
    params: [
      host,
      port("3306"),
      param("database", "Database Name", "数据库名称", "text"),
      username(),
      password(),
      // Required and hidden, with no default.
      param("enableSshTunnel", "Enable SSH Tunnel", "是否启用SSH隧道", "boolean", { required: true, hide: true }),
    ],
    groups: [
      group(
        ...["basic", "Basic Info", "基础信息"],
        field("version", "Version", "版本", TEXT),
        field("max_connections", "Max Connections", "最大连接数", NUMBER),
      ),
    ],
  },
};

export const [PAUSED, UP, DOWN] = [0, 1, 2];

const PROD = { env: "prod", team: "web" };
const STAGING = { env: "staging", team: "data" };

const linux = (name, host, labels, cpu, status = UP) => ({
  ...{ name, app: "linux", host, port: 22, labels, status },
  rows: cpu && {
    basic: [[name]],
    cpu: [["4", "0.52, 0.48, 0.41", cpu]],
    memory: [["16000", 8000, 50]],
    disk_free: [
      ["/dev/sda1", 41, "/"],
      ["/dev/sdb1", 77, "/data"],
    ],
  },
});
const website = (name, host, port, milliseconds) => ({
  ...{ name, app: "website", host, port, labels: PROD, status: UP },
  rows: { summary: [[milliseconds, null]] },
});

/** Oldest first, so web-01 is on the second page. `rows` has each group's latest values. */
export const MONITORS = [
  linux("web-01", "192.0.2.10", PROD, 91.5),
  linux("db-host", "192.0.2.20", { env: "prod", team: "data" }, undefined, DOWN),
  linux("web-02", "192.0.2.11", PROD, 35.2),
  linux("web-03", "192.0.2.12", PROD, 84),
  linux("batch-01", "192.0.2.13", STAGING, 12),
  linux("订单服务器", "192.0.2.14", PROD, 80),
  linux("cache-01", "192.0.2.100", PROD, 8.4),
  linux("old-01", "192.0.2.21", STAGING, undefined, PAUSED),
  linux("new-01", "192.0.2.22", STAGING),
  website("shop", "shop.example.com", 443, 230),
  website("docs", "docs.example.com", 80, 95),
  {
    ...{ name: "orders-db", app: "mysql", host: "192.0.2.30", port: 3306, labels: { env: "prod" }, status: UP },
    rows: { basic: [["8.0.36", 151]] },
  },
];
