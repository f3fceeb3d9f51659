import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { mentionsSecret, referenceTo } from "../../network/secrets.js";
import type { Secret } from "../../settings/network.js";
import type { Connections } from "../connection.js";
import { pairsOf, plain } from "../names.js";
import { type Api, Rejection } from "./api.js";
import { describeMonitor, dialectOf, findType, monitorsOf } from "./catalogue.js";
import { type Change, labelsArgument, writing } from "./define.js";
import { fillForm, formOf, isSecret, type Values } from "./form.js";
import { withSecrets } from "./passwords.js";
import { type FormField, type Monitor, storedParams } from "./shapes.js";

/** The rest are 1, text. */
const PARAM_TYPES: Record<string, number> = { number: 0, password: 2, "key-value": 3, array: 4 };

const SAME_AS_EMPTY = /^(\/|\{\})$/;

const schema = z.object({
  type: z.string().describe("such as website"),
  name: z.string().trim().min(1).max(100),
  params: z
    .record(z.string(), z.unknown())
    .default({})
    .describe(`the fields of hertzbeat_form. host may be a URL. A password is ${referenceTo("NAME")}`),
  intervalSeconds: z.number().int().min(10).max(604_800).default(60),
  labels: labelsArgument,
  evenIfDown: z.boolean().optional().describe("add it though the test fails; only if the person says so"),
});
type Args = z.output<typeof schema>;

export const addMonitor = (servers: Connections, secrets: Secret[]) =>
  writing(servers, {
    name: "hertzbeat_add_monitor",
    description: "Test the connection to a target, and add a monitor for it. The person is asked to approve.",
    schema,
    headline: ({ name }) => name,
    plan: (api, args) => plan(api, args, secrets),
  });

async function plan(api: Api, args: Args, secrets: Secret[]): Promise<Change> {
  const { name, intervalSeconds: intervals, labels = {} } = args;
  const app = await findType(api, args.type);
  if (plain(name) === plain(app))
    throw new Refusal("invalid", "A monitor cannot have the name of a type. Choose another.");
  const form = await formOf(api, app);
  const values = fillForm(form, args.params);
  const filled = withSecrets(form, values, secrets);
  const all = await monitorsOf(api);
  const made = await madeAlready(api, all, args, app, form, values);
  if (made) return { done: `It is there: ${describe(made)}` };

  // 1.8 appends the port itself.
  const addressField = (await dialectOf(api, all)) === "1.8" ? "instance" : "host";
  const body = {
    monitor: { name, app, [addressField]: values.host, intervals, labels, annotations: {}, scrape: "static" },
    params: form.map(({ field, type }) => ({ field, type: PARAM_TYPES[type] ?? 1, paramValue: filled[field] })),
  };
  const used = secrets.filter((secret) => JSON.stringify(values).includes(referenceTo(secret.name)));
  const post = (path: string) => api.call(path, z.unknown(), { body, secrets: used.map(({ value }) => value) });
  const lines = [
    `Add the ${app} monitor ${JSON.stringify(name)} to ${api.connection.label}`,
    ...form.flatMap(({ field }) => (values[field] ? `  ${field}: ${JSON.stringify(values[field])}` : [])),
    `  collected every ${intervals} s`,
    ...(pairsOf(labels) ? [`  labels: ${JSON.stringify(labels)}`] : []),
    `HertzBeat tests the connection first. If that fails, ${args.evenIfDown ? "it is added all the same" : "nothing is added"}.`,
  ];
  return {
    text: lines.join("\n"),
    async apply() {
      // Adding succeeds even where the target cannot be reached.
      const failure = await post("/api/monitor/detect").then(
        () => undefined,
        (error) =>
          error instanceof Rejection ? `The connection test failed. ${error.message}` : Promise.reject(error),
      );
      if (failure && !args.evenIfDown) throw new Refusal("invalid", `No monitor was added. ${failure}`);
      const find = async () => madeAlready(api, await monitorsOf(api), args, app, form, values);
      // The server may only now have finished the request of an attempt that crashed.
      if (!(await find())) await post("/api/monitor");
      const added = await find();
      if (!added) throw new Error(`${api.connection.label} accepted the monitor, but does not list it.`);
      return `Added ${describe(added)} ${failure ?? "The connection test passed."}\nIt alerts only by a rule.`;
    },
  };
}

const describe = (monitor: Monitor) => `${describeMonitor(monitor)}, which is ${monitor.status}.`;

/** Adding gives no id, so the name is the key. Secrets are stored encrypted, and are not compared. */
async function madeAlready(api: Api, all: Monitor[], args: Args, app: string, form: FormField[], values: Values) {
  const found = all.find(({ name }) => name === args.name);
  if (!found) return undefined;
  const { params } = await api.call(`/api/monitor/${found.id}`, storedParams);
  const stored = new Map(params.map(({ field, paramValue }) => [field, paramValue]));
  // A field that is left out counts too: a monitor of /slow is not one of the whole site.
  const differs = (each: FormField) => {
    const [wanted = "", has = ""] = [values[each.field], stored.get(each.field)];
    if (mentionsSecret(wanted)) return !has;
    return !isSecret(each) && wanted.replace(SAME_AS_EMPTY, "") !== has.replace(SAME_AS_EMPTY, "");
  };
  const differences = [
    ...(found.app === app ? [] : ["type"]),
    ...(found.intervals === args.intervalSeconds ? [] : ["interval"]),
    ...(Object.entries(args.labels ?? {}).every(([name, value]) => found.labels[name] === value) ? [] : ["labels"]),
    ...form.filter(differs).map(({ field }) => field),
  ];
  if (differences.length === 0) return found;
  throw new Refusal(
    "conflict",
    `${describeMonitor(found)} has that name, and differs in ${differences.join(", ")}. Use it, or choose another name.`,
  );
}
