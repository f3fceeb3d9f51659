// A fake HertzBeat, 1.7 or 1.8, with the real one's traps. It dials nothing but websites and webhooks on 127.0.0.1.
import { randomUUID } from "node:crypto";
import { APPS, DOWN, MONITORS, PAUSED, UP } from "./hertzbeat-data.js";
import { compile, isSelected, labelPairs, readPeriodic, render } from "./hertzbeat-rules.js";
import { notify } from "./hertzbeat-webhook.js";
import { site } from "./sites.js";
import { gate } from "./wait.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** "1M" is a month, and "1d" is not understood. */
const SPANS = { s: 1000, m: MINUTE, h: HOUR, D: DAY, W: 7 * DAY, M: 30 * DAY, Y: 365 * DAY };
const FIRST_ID = 604_000_000_000_000;

class Failure extends Error {
  constructor(code, msg, status = 200) {
    super(msg);
    Object.assign(this, { code, status });
  }
}

/** `periodic` gives it a store that runs PromQL, which a default HertzBeat lacks: "victoria-metrics", or an empty one. */
export async function hertzbeat(options) {
  const fake = new FakeHertzBeat(options);
  const { url, stop } = await site((request, response) => fake.serve(request, response));
  return Object.assign(fake, { url, stop });
}

class FakeHertzBeat {
  user = "admin";
  password = "hb-test-6d1f0a93";
  /** It never expires. */
  token = "hb-token-52c8e7b4";
  databasePassword = "db-test-8e3a71c5";
  requests = [];
  monitors = [];
  rules = [];
  alerts = [];
  #receivers = [];
  #notices = [];
  #tokens = new Set();
  #refreshTokens = new Set();
  /** By a monitor's id: its `params`, and its `samples` of `{ time, rows }`, oldest first. */
  #stores = new Map();
  #matches = new Map();
  /** The ids of rules that were saved again. 1.7 schedules a periodic rule only then. */
  #resaved = new Set();
  #failures = [];
  #hold;

  constructor({ version = "1.8.0", periodic = false, now = Date.now() } = {}) {
    Object.assign(this, { version, periodic, isOld: version.startsWith("1.7") });
    this.realtimeType = this.isOld ? "realtime" : "realtime_metric";
    this.periodicType = this.isOld ? "periodic" : "periodic_metric";
    for (const { host, port, rows, ...monitor } of MONITORS) {
      const params = Object.entries({ host, port }).map(([field, value]) => ({ field, paramValue: String(value) }));
      this.#store({ ...monitor, host, instance: host, intervals: 300 }, params, rows ? past(rows, now) : []);
    }
    const rule = (name, condition, severity, template) => {
      const expr = `equals(__app__,"linux") && ${condition}`;
      this.#saveRule({ name, type: this.realtimeType, expr, times: 1, labels: { severity }, template });
      return this.rules.at(-1);
    };
    const cpu = rule("High CPU", 'equals(__metrics__,"cpu") && usage > 90', "critical", "CPU is high");
    const down = rule("Host down", 'equals(__available__,"down")', "emergency", "The host is down");
    this.#raise(cpu, this.#alertLabels(cpu, this.monitor("web-01")), "CPU of web-01 is at 91.5%", now - 20 * MINUTE);
    this.#raise(down, this.#alertLabels(down, this.monitor("db-host")), "db-host does not answer", now - HOUR);
    // They changed last, so they fill the first page.
    for (const monitor of this.monitors.slice(2, 11)) {
      const alert = this.#raise(
        down,
        this.#alertLabels(down, monitor),
        `${monitor.name} does not answer`,
        now - 2 * HOUR,
      );
      Object.assign(alert, { status: "resolved", endAt: now - 10 * MINUTE });
    }
  }

  monitor(name) {
    return this.monitors.find((each) => each.name === name);
  }

  /** As they were sent. */
  params(name) {
    return valuesOf(this.#stores.get(this.monitor(name).id).params);
  }

  expireTokens({ refresh = false } = {}) {
    this.#tokens.clear();
    if (refresh) this.#refreshTokens.clear();
  }

  /** `pattern` is tried on "GET /api/monitors". */
  failNext(pattern, { status = 200, code = 15, msg = "Something failed." } = {}) {
    this.#failures.push({ pattern, failure: new Failure(code, msg, status) });
  }

  /** The next monitor or rule is stored, and its answer waits for `release()`. */
  holdNextWrite() {
    const [stored, released] = [gate(), gate()];
    this.#hold = { stored, released };
    return { stored: stored.opened, release: released.open };
  }

  /** Whether the real server would evaluate this rule for that monitor and group of metrics. */
  selects(rule, name, group) {
    const monitor = this.monitor(name);
    const isFirst = APPS[monitor.app].groups[0].name === group;
    return isSelected(rule, this.realtimeType, monitor, { name: group, isFirst });
  }

  /** One round of collection, after which rules fire or resolve. Webhooks hear again of all that still fires. */
  async collect() {
    const wasFiring = this.alerts.filter(({ status }) => status === "firing");
    for (const monitor of this.monitors.filter(({ status }) => status !== PAUSED)) {
      const { params, samples } = this.#stores.get(monitor.id);
      if (isOwnSite(monitor, params)) {
        const rows = await this.#probe(monitor, params).catch(() => undefined);
        monitor.status = rows ? UP : DOWN;
        if (rows) samples.push({ time: Date.now(), rows });
      }
      for (const { name, fields } of APPS[monitor.app].groups)
        for (const rule of this.rules.filter((each) => this.selects(each, monitor.name, name)))
          for (const row of (monitor.status === UP && samples.at(-1)?.rows[name]) || [[]])
            this.#evaluate(rule, monitor, name, fields, row);
    }
    const isScheduled = ({ id, type, enable }) =>
      this.periodic && enable && type === this.periodicType && (!this.isOld || this.#resaved.has(id));
    for (const rule of this.rules.filter(isScheduled))
      for (const { __value__, ...labels } of this.#query(rule.expr)) {
        const own = { defineid: String(rule.id), alertname: rule.name, ...rule.labels, ...labels };
        this.#settle(rule, own, __value__ !== null, { __value__, ...labels });
      }
    for (const alert of this.alerts.filter((each) => each.status === "firing" || wasFiring.includes(each)))
      for (const { receiverId, labels } of this.#notices)
        if (Object.entries(labels ?? {}).every(([name, value]) => alert.labels[name] === value))
          for (const receiver of this.#receivers.filter(({ id }) => receiverId.includes(id)))
            await notify(receiver, alert, this.isOld);
  }

  async serve({ method, url, headers: { authorization }, body }, response) {
    const { pathname: path, searchParams } = new URL(url, "http://fake");
    const query = Object.fromEntries([...searchParams.keys()].map((key) => [key, searchParams.getAll(key).join()]));
    const request = { method, path, query, body: body ? JSON.parse(body) : undefined, authorization };
    this.requests.push(request);
    const send = (status, json) =>
      void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
    if (!path.startsWith("/api/account/auth/") && !this.#admits(authorization))
      return void response.writeHead(401).end(authorization && "Username or password is incorrect or token expired");
    const line = `${method} ${path}`;
    try {
      const planned = this.#failures.findIndex(({ pattern }) => pattern.test(line));
      if (planned >= 0) throw this.#failures.splice(planned, 1)[0].failure;
      for (const [route, answer] of Object.entries(this.#routes)) {
        const found = new RegExp(`^${route.replaceAll("*", "([^/]+)")}$`).exec(line);
        if (!found) continue;
        const data = await answer(request, ...found.slice(1).map(decodeURIComponent));
        // A text is only a remark.
        return send(200, typeof data === "string" ? { data: null, msg: data, code: 0 } : { data, msg: null, code: 0 });
      }
      send(404, { status: 404, error: "Not Found", path });
    } catch ({ status = this.isOld ? 409 : 500, code = 4, message }) {
      send(status, { data: null, msg: message, code });
    }
  }

  #routes = {
    "POST /api/account/auth/form": ({ body }) => {
      if (body.identifier !== this.user || body.credential !== this.password)
        throw new Failure(5, "Incorrect Account or Password");
      return { ...this.#issueTokens(), role: '["admin"]' };
    },
    "POST /api/account/auth/refresh": ({ body }) => {
      if (!this.#refreshTokens.has(body.token)) throw new Failure(5, "Refresh Token Expired");
      return this.#issueTokens();
    },
    "GET /api/monitors": ({ query }) => page(this.#findMonitors(query), query),
    "GET /api/monitor/*": (_, id) => {
      const monitor = this.monitors.find((each) => String(each.id) === id);
      if (!monitor) throw new Failure(3, "Monitor not exist.");
      const secrets = APPS[monitor.app].params.filter(({ type }) => type === "password").map(({ field }) => field);
      const params = this.#stores
        .get(monitor.id)
        .params.map((each) =>
          each.paramValue && secrets.includes(each.field) ? { ...each, type: 2, paramValue: "Y2lwaGVydGV4dA==" } : each,
        );
      const metrics = APPS[monitor.app].groups.map(({ name }) => (this.isOld ? name : { name, favorited: false }));
      return { monitor, params, metrics, collector: null };
    },
    "GET /api/monitor/*/metrics/*": (_, id, group) => this.#current(Number(id), group),
    "GET /api/monitor/*/metric/*": ({ query }, key, metric) => this.#history(key, metric, query),
    "POST /api/monitor/detect": async ({ body }) => {
      this.#checkMonitor(body);
      await this.#probe(body.monitor, body.params);
      return "Detect success.";
    },
    "POST /api/monitor": async ({ body }) => {
      this.#checkMonitor(body);
      const name = body.monitor.name.trim();
      if (APPS[name.toLowerCase()]) throw new Failure(1, "Monitoring name cannot be the existed monitoring type name!");
      if (this.monitor(name)) throw new Failure(1, "Monitoring name already exists!");
      const status = await this.#probe(body.monitor, body.params).then(
        () => UP,
        () => DOWN,
      );
      this.#store({ ...body.monitor, name, status }, body.params, []);
      return this.#written("Add success");
    },
    "GET /api/apps/defines": ({ query }) =>
      Object.fromEntries(Object.entries(APPS).map(([name, app]) => [name, app[languageOf(query)]])),
    "GET /api/apps/hierarchy": ({ query }) => Object.keys(APPS).map((name) => tree(name, languageOf(query))),
    "GET /api/apps/hierarchy/*": ({ query }, app) => {
      if (!APPS[app.toLowerCase()]) throw new Failure(15, 'Cannot invoke "Job.getApp()" because "job" is null');
      return [tree(app.toLowerCase(), languageOf(query))];
    },
    "GET /api/apps/*/params": (_, app) =>
      (APPS[app.toLowerCase()]?.params ?? []).map((each) => ({
        ...{ required: false, defaultValue: null, placeholder: null, range: null, limit: null, options: null },
        ...{ keyAlias: null, valueAlias: null, hide: false, depend: null, ...each },
      })),
    "GET /api/alerts": ({ query }) => {
      const { status, search = "" } = query;
      const found = this.alerts.filter(
        (each) =>
          (status === undefined || each.status === status) &&
          JSON.stringify([each.content, each.labels, each.annotations]).includes(search),
      );
      return page(found, query);
    },
    "GET /api/alert/defines": ({ query }) => {
      const words = searchWords(query.search);
      const textOf = ({ name, expr, labels, template }) => `${name} ${expr} ${JSON.stringify(labels)} ${template}`;
      const found = this.rules.filter((rule) => words.some((word) => textOf(rule).toLowerCase().includes(word)));
      return page(found, query);
    },
    "GET /api/alert/define/datasource/status": ({ path }) => {
      if (this.isOld) throw new Failure(4, `No static resource ${path}.`, 404);
      const availableExecutors = this.periodic ? ["promql"] : [];
      return { hasPromqlExecutor: this.periodic, hasSqlExecutor: false, availableExecutors };
    },
    "GET /api/alert/define/preview/*": ({ query }) => {
      if (query.type !== this.periodicType) return [];
      if (!this.periodic) throw new Failure(1, "No query executor found");
      return this.#query(query.expr);
    },
    "POST /api/alert/define": ({ body }) => this.#written(this.#saveRule(body)),
    "PUT /api/alert/define": ({ body }) => this.#written(this.#saveRule(body, body.id)),
    "POST /api/notice/receiver": ({ body }) => append(this.#receivers, body),
    "POST /api/notice/rule": ({ body }) => append(this.#notices, body),
    "GET /api/notice/receivers": ({ query }) => page(this.#receivers, query),
    "GET /api/notice/rules": ({ query }) => page(this.#notices, query),
    "DELETE /api/notice/receiver/*": (_, id) => remove(this.#receivers, id),
    "DELETE /api/notice/rule/*": (_, id) => remove(this.#notices, id),
    "DELETE /api/monitor/*": (_, id) => remove(this.monitors, id),
    "DELETE /api/alert/define/*": (_, id) => remove(this.rules, id),
  };

  #admits(authorization) {
    if (authorization === `Basic ${btoa(`${this.user}:${this.password}`)}`) return true;
    return [this.token, ...this.#tokens].some((token) => authorization === `Bearer ${token}`);
  }

  #issueTokens() {
    const [token, refreshToken] = [randomUUID(), randomUUID()];
    this.#tokens.add(token);
    this.#refreshTokens.add(refreshToken);
    return { token, refreshToken };
  }

  async #written(remark) {
    const hold = this.#hold;
    this.#hold = undefined;
    hold?.stored.open();
    await hold?.released.opened;
    return remark;
  }

  #store({ host, instance, labels, ...given }, params, samples) {
    const { port } = valuesOf(params);
    const address = this.isOld
      ? { host }
      : { instance: port && !/:\d+$/.test(instance) ? `${instance}:${port}` : instance };
    const id = FIRST_ID + 4096 * this.#stores.size;
    this.monitors.push({ annotations: null, description: null, ...given, id, ...address, labels: labels ?? {} });
    this.#stores.set(id, { params, samples });
  }

  /** The search and each label are alternatives. */
  #findMonitors({ ids, app, status = 9, search, labels }) {
    const hasLabel = (monitor, label) =>
      label.includes(":") ? labelPairs(monitor).includes(label) : JSON.stringify(monitor.labels).includes(label);
    const isFound = ({ id, name, host, instance }) =>
      String(id) === search || (instance ?? host).includes(search) || name.toLowerCase().includes(search.toLowerCase());
    return this.monitors.filter(
      (each) =>
        (!ids || ids.split(",").includes(String(each.id))) &&
        (!app || each.app === app) &&
        [9, each.status].includes(Number(status)) &&
        (!(search || labels) || (search && isFound(each)) || labels?.split(",").some((one) => hasLabel(each, one))),
    );
  }

  /** No default is filled in. */
  #checkMonitor({ monitor, params }) {
    if (monitor.intervals < 10)
      throw new Failure(1, "Min.monitorDto.monitor.intervals:must be greater than or equal to 10", 400);
    if (!APPS[monitor.app]) throw new Failure(1, `The app ${monitor.app} not support.`);
    const values = valuesOf(params);
    for (const { field, type, required, range, options } of APPS[monitor.app].params) {
      const value = values[field];
      const fault = (text) => new Failure(1, `Params field ${field} ${text}`);
      if (required && value === undefined) throw fault("is required.");
      if (!value) continue;
      const [low, high] = JSON.parse(range ?? "[]");
      if (type === "number" && Number.isNaN(Number(value))) throw fault("type number is invalid.");
      if (Number(value) < low || Number(value) > high) throw fault(`type number over range ${range}`);
      if (type === "boolean" && !/^(true|false)$/i.test(value)) throw fault(`value ${value} is invalid boolean value.`);
      if (options?.every((each) => each.value !== value)) throw fault(`value ${value} is invalid option value`);
    }
    if (!monitor[this.isOld ? "host" : "instance"]) throw new Error("The address is null");
  }

  async #probe(monitor, params) {
    const { host, port, uri = "", authType, username, password } = valuesOf(params);
    const refuse = (why) => {
      throw new Failure(2, why, 400);
    };
    if (host.endsWith(".invalid") || host === "192.0.2.20") refuse("Connection refused");
    if (monitor.app === "mysql" && password !== this.databasePassword) refuse(`Access denied for user '${username}'`);
    if (!isOwnSite(monitor, params)) return undefined;
    const headers = authType ? { authorization: `Basic ${btoa(`${username}:${password}`)}` } : {};
    const began = Date.now();
    const { status } = await fetch(`http://127.0.0.1:${Number(port)}/${uri.replace(/^\//, "")}`, {
      headers,
      redirect: "manual",
    }).catch(() => refuse("Connection refused"));
    if (status !== 200) refuse(`StatusCode ${status}`);
    return { summary: [[Date.now() - began, 0]] };
  }

  #current(id, metrics) {
    const monitor = this.monitors.find((each) => each.id === id);
    const { time, rows } = this.#stores.get(id)?.samples.at(-1) ?? {};
    if (!monitor || !rows?.[metrics]) return "query metrics data is empty";
    const { fields } = APPS[monitor.app].groups.find(({ name }) => name === metrics);
    return {
      ...{ id, app: monitor.app, metrics, time },
      fields: fields.map(({ name, type, unit, label }) => ({ name, type, unit: unit ?? "", label })),
      valueRows: rows[metrics].map((row) => ({
        labels: labelsOf(fields, row),
        values: row.map((value) => point(value === null ? null : String(value))),
      })),
    };
  }

  /** 1.7 knows a series by the monitor's id, keeps an hour and cannot aggregate. 1.8 knows it by the address alone. */
  #history(key, metric, { history = "6h", interval }) {
    if (this.isOld && !/^\d+$/.test(key)) throw new Error(`Failed to convert "${key}" to a Long`);
    const [app, metrics, name, ...rest] = metric.split(".");
    if (!name || rest.length > 0) throw new Failure(1, `metrics full name: ${metric} is illegal.`);
    const isAggregated = interval === "true";
    const asked = history.slice(0, -1) * SPANS[history.at(-1)] || (isAggregated ? DAY : Infinity);
    const since = Date.now() - (this.isOld ? Math.min(asked, HOUR) : asked);
    const fields = APPS[app]?.groups.find((each) => each.name === metrics)?.fields ?? [];
    const column = fields.findIndex((each) => each.name === name);
    const samples = this.monitors
      .filter((each) => column >= 0 && each.app === app && (each.instance ?? String(each.id)) === key)
      .flatMap(({ id }) => this.#stores.get(id).samples)
      .filter(({ time }) => time >= since && !(this.isOld && isAggregated))
      .sort((a, b) => (isAggregated ? a.time - b.time : b.time - a.time));
    const values = {};
    for (const { time, rows } of samples)
      for (const row of rows[metrics]) {
        const series = JSON.stringify(labelsOf(fields, row)).replace(/^{}$/, "");
        const origin = String(row[column] ?? "");
        const summary = isAggregated && { mean: origin, min: origin, max: origin };
        values[series] ??= [];
        values[series].push({ ...point(origin), time, ...summary });
      }
    const field = { name, type: 0, unit: null, label: null };
    return { ...(this.isOld ? { id: Number(key) } : { instance: key }), app: null, metrics, field, values };
  }

  /** An unknown type, group or field is accepted. */
  #saveRule(rule, id) {
    if (!rule.name || rule.name.length > 100) throw new Failure(1, "alertDefine.name is not valid", 400);
    try {
      if (rule.type === this.realtimeType) compile(rule.expr);
    } catch (error) {
      throw new Failure(1, `alert expr error: ${error.message}`);
    }
    if (this.rules.some((each) => each.name === rule.name && each.id !== id))
      throw new Failure(1, "alert name already exists");
    if (!this.isOld && rule.type === "periodic_metric" && !rule.period) throw new Error("The period is null");
    const blank = { period: null, times: null, labels: {}, annotations: null, datasource: null, enable: true };
    const at = this.rules.findIndex((each) => each.id === id);
    if (at < 0) return append(this.rules, { ...blank, ...rule });
    this.rules[at] = { ...blank, ...rule };
    this.#resaved.add(id);
    return "Modify success";
  }

  #evaluate(rule, monitor, group, fields, row) {
    const values = {
      ...{ __app__: monitor.app, __metrics__: group, __available__: monitor.status === UP ? "up" : "down" },
      ...{ __instance__: String(monitor.id), __instancename__: monitor.name },
      ...{ __instancehost__: monitor.instance ?? monitor.host, __labels__: labelPairs(monitor).join() },
      ...Object.fromEntries(fields.map(({ name }, index) => [name, row[index] ?? null])),
    };
    const labels = rule.expr.includes("__available__") ? {} : labelsOf(fields, row);
    this.#settle(rule, this.#alertLabels(rule, monitor, labels), compile(rule.expr)(values), values);
  }

  /** The series as VictoriaMetrics has them. One that fails the comparison has the value null. */
  #query(expr) {
    if (this.periodic !== "victoria-metrics") return [];
    const { selects, holds } = readPeriodic(expr);
    return this.monitors.flatMap(({ id, app, host, instance }) => {
      const place = this.isOld ? { instance: String(id), host } : { instance, __monitor_id__: String(id) };
      const rows = this.#stores.get(id)?.samples.at(-1)?.rows ?? {};
      return APPS[app].groups.flatMap(({ name, fields }) =>
        (rows[name] ?? []).flatMap((row) =>
          fields.flatMap((field, at) => {
            const labels = { __name__: `${name}_${field.name}`, job: app, ...place, ...labelsOf(fields, row) };
            return selects(labels) ? { ...labels, __value__: holds(row[at]) ? row[at] : null } : [];
          }),
        ),
      );
    });
  }

  #settle(rule, labels, isMatch, values) {
    const fingerprint = fingerprintOf(labels);
    const firing = this.alerts.find((each) => each.fingerprint === fingerprint && each.status === "firing");
    const times = isMatch ? (this.#matches.get(fingerprint) ?? 0) + 1 : 0;
    this.#matches.set(fingerprint, times);
    if (firing && times === 0) Object.assign(firing, { status: "resolved", endAt: Date.now() });
    if (!firing && times >= (rule.times ?? 1)) this.#raise(rule, labels, render(rule.template, values), Date.now());
  }

  #alertLabels(rule, { id, name, host, instance, labels }, rowLabels) {
    const place = this.isOld ? { instance: String(id), instancehost: host } : { instance };
    const own = { defineid: String(rule.id), alertname: rule.name, instancename: name };
    return { ...own, ...place, ...rule.labels, ...labels, ...rowLabels };
  }

  #raise(rule, labels, content, startAt) {
    this.alerts.push({
      ...{ id: this.alerts.length + 1, fingerprint: fingerprintOf(labels), labels, annotations: {}, content },
      ...{ status: "firing", triggerTimes: rule.times ?? 1, startAt, activeAt: startAt, endAt: null },
    });
    return this.alerts.at(-1);
  }
}

const valuesOf = (params) =>
  Object.fromEntries(
    params.flatMap(({ field, paramValue }) =>
      paramValue === null || paramValue === undefined ? [] : [[field, String(paramValue)]],
    ),
  );
const isOwnSite = ({ app }, params) => app === "website" && valuesOf(params).host === "127.0.0.1";
const labelsOf = (fields, row) =>
  Object.fromEntries(fields.flatMap(({ name, label }, index) => (label ? [[name, row[index]]] : [])));
const fingerprintOf = (labels) => labelPairs({ labels }).sort().join();
const point = (origin) => ({ origin, mean: null, median: null, min: null, max: null, time: null });
const languageOf = ({ lang }) => (!lang || lang.includes("zh") ? "zh" : "en");

/** Three days of samples. The last is `rows`; before it, each number dips by up to a third and comes back. */
function past(rows, now) {
  const count = (3 * DAY) / (5 * MINUTE);
  return Array.from({ length: count }, (_, index) => {
    const age = count - 1 - index;
    const dip = (value) =>
      typeof value === "number" ? Math.round(value * (5 + Math.cos(age / 12)) * (10 / 6)) / 10 : value;
    const groups = Object.entries(rows).map(([name, list]) => [name, list.map((row) => row.map(dip))]);
    return { time: now - MINUTE - age * 5 * MINUTE, rows: Object.fromEntries(groups) };
  });
}

/** Newest first. */
function page(list, { pageIndex = 0, pageSize = 8, order = "desc" }) {
  const [number, size] = [Number(pageIndex), Number(pageSize)];
  const content = (order === "desc" ? list.toReversed() : list).slice(number * size, (number + 1) * size);
  const totalPages = Math.ceil(list.length / size);
  return { content, totalElements: list.length, totalPages, size, number, last: number + 1 >= totalPages };
}

function tree(name, language) {
  const node = (value, names, more) => ({
    ...{ category: null, value, label: names[language], isLeaf: false, hide: true, type: null, unit: null },
    ...{ children: null, ...more },
  });
  const leaf = (field) => node(field.name, field, { isLeaf: true, type: field.type, unit: field.unit });
  const children = APPS[name].groups.map((group) => node(group.name, group, { children: group.fields.map(leaf) }));
  return node(name, APPS[name], { category: APPS[name].category, children });
}

/** A JSON list, which the server decodes a second time. */
function searchWords(search) {
  try {
    return search ? JSON.parse(decodeURIComponent(search.replaceAll("+", " ").toLowerCase())).map(String) : [""];
  } catch {
    throw new Failure(1, "Failed to parse search parameter");
  }
}

function append(list, item) {
  list.push({ ...item, id: (list.at(-1)?.id ?? 0) + 1 });
  return "Add success";
}

function remove(list, id) {
  const at = list.findIndex((each) => String(each.id) === id);
  if (at >= 0) list.splice(at, 1);
  return "Delete success";
}
