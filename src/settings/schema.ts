// The keys of tenax.toml. docs/settings.md describes each.

import { z } from "zod";
import { parseRule } from "../core/approval-rules.js";
import { faultOfAllowed, HOST_RULE_FORMS, parseHostRule } from "../core/hosts.js";
import { EFFORTS, ROLES } from "../core/roles.js";
import { browserSchema } from "./browser.js";
import { chatSections } from "./chat.js";
import { knowledgeSchema } from "./knowledge.js";
import { searchSchema } from "./search.js";

export const SANDBOXES = ["auto", "docker", "bubblewrap", "seatbelt", "host"] as const;

const port = z.int().min(0).max(65_535);
const positive = z.int().positive();
const text = z.string().trim();
const dollars = z.number().nonnegative();
const table = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();
const section = <Schema extends z.ZodType>(schema: Schema) => schema.prefault({} as never);

const model = table({
  model: text,
  base_url: text,
  api_key: text,
  api_key_env: text.regex(/^([A-Za-z_]\w*)?$/, "must be the name of a variable, and not the key itself"),
  api_type: text,
  api_version: text,
  region: text,
  file: text,
  context_window: z.int().min(1024),
  max_tokens: positive,
  temperature: z.number().nonnegative(),
  top_p: z.number().min(0).max(1),
  sees_images: z.boolean(),
  tool_calls: z.enum(["native", "text"]),
  stall_seconds: z.number().positive().max(86_400),
  headers: z.record(z.string().regex(/^[\w-]+$/), text.regex(/^[ -~]*$/, "must be printable ASCII")),
  extra_body: z.record(z.string(), z.unknown()),
  price: z.strictObject({
    input: dollars,
    output: dollars,
    cached_input: dollars.optional(),
    cache_write: dollars.optional(),
  }),
  requests_per_minute: z.number().positive(),
  tokens_per_minute: positive,
  max_concurrent: positive,
  max_input_tokens: positive,
});
export type ModelTable = z.output<typeof model>;

const role = z.preprocess(
  (given) => (typeof given === "string" ? { model: given } : given),
  table({ model: text, fallbacks: z.array(text), effort: z.enum(EFFORTS) }),
);

/** A task's own budget has the same form. */
export const budgetSchema = table({
  turns: positive,
  tokens: positive,
  usd: z.number().positive(),
  seconds: z.number().positive(),
});

const host = text.refine(parseHostRule, `must be ${HOST_RULE_FORMS}`);

export const allowedHost = text.superRefine((given, context) => {
  const message = faultOfAllowed(given);
  if (message) context.addIssue({ code: "custom", message });
});

const secret = table({ value: z.string(), env: text, file: text })
  .extend({ hosts: z.array(host).min(1) })
  .refine(
    ({ value, env, file }) => [value, env, file].filter((each) => each !== undefined).length === 1,
    "must have one of env, file and value",
  );

export const imageName = text.max(300).regex(/^\w[\w.:/@-]*$/, "must be an image's name");

const size = text
  .regex(/^\d+(\.\d+)? ?[mg](i?b)?$/i, 'must be a size such as "512m" or "4g"')
  .transform((given) => Math.round(Number.parseFloat(given) * 1024 ** (/g/i.test(given) ? 3 : 2)))
  .pipe(z.number().min(64 * 1024 ** 2, "must be at least 64m"));

const rules = z.array(text.refine(parseRule, "must be TOOL, TOOL(PATTERN) or TOOL.ARGUMENT(PATTERN)"));

const days = z.number().positive();
/** In days since a task ended. */
const retentionSchema = table({ tasks_days: days, snapshots_days: days });

const opsServer = table({
  url: text,
  token: text,
  token_env: text,
  user: text,
  password: z.string(),
  password_env: text,
  headers: model.shape.headers,
});
const opsServers = section(z.object({}).catchall(opsServer));

const alertTask = { agent: text.min(1), budget: budgetSchema, webhook: text.min(1), chat: text.min(1) };
const alertsSchema = table({
  ...alertTask,
  rules: z.array(table(alertTask).extend({ match: z.record(z.string(), z.string()) })),
  token: text,
  token_env: text,
  labels: z.array(text.regex(/^[^:]{1,100}$/, "must have 1 to 100 characters and no colon")).max(20),
  follow_up: z.boolean(),
  tasks_at_once: positive,
  tasks_per_hour: positive,
  alerts_per_task: positive,
  // The least is what one alert's quote may take.
  chars_per_task: z.int().min(2000).max(100_000),
});

export const fileSchema = z.strictObject({
  // Any other table under [llm] is a named model.
  llm: section(model.catchall(model)),
  roles: section(table(Object.fromEntries(ROLES.map((name) => [name, role])))),
  budget: section(budgetSchema),
  server: section(table({ host: text, port, worker_port: port, token: text, public_url: text })),
  temporal: section(table({ program: text, port, ui_port: port, ui_url: text })),
  sandbox: section(
    table({
      kind: z.enum(SANDBOXES),
      mounts: z.array(text),
      env: z.record(z.string(), z.string()),
      image: imageName,
      memory: size,
      cpus: z.number().min(0.01),
      processes: z.int().min(64),
      snapshots: z.boolean(),
      idle_seconds: z.number().min(1),
    }),
  ),
  network: section(
    table({
      default: z.enum(["public", "none"]),
      allow: z.array(allowedHost),
      may_allow: z.array(host),
      proxy: text,
      no_proxy: z.array(text),
      ca_file: text,
    }),
  ),
  secrets: section(
    z
      .object({})
      .catchall(secret)
      .refine(
        (all) => Object.keys(all).every((name) => /^[A-Za-z_]\w*$/.test(name)),
        "a name starts with a letter, and has only letters, digits and _",
      ),
  ),
  search: section(searchSchema),
  knowledge: section(knowledgeSchema),
  skills: section(table({ folders: z.array(text) })),
  tools: section(table({ modules: z.array(text.min(1)) })),
  databases: section(z.object({}).catchall(table({ url: text, url_env: text }))),
  flink: opsServers,
  hertzbeat: opsServers,
  prometheus: opsServers,
  alerts: section(alertsSchema),
  ...chatSections,
  browser: section(browserSchema),
  approvals: section(table({ allow: rules, ask: rules, deny: rules })),
  cluster: section(
    table({
      lease_seconds: z.number().min(3).max(3600),
      drain_seconds: z.number().min(0).max(86_400),
      keep_folders_hours: z.number().min(0).max(87_600),
    }),
  ),
  retention: section(retentionSchema),
  webhooks: section(table({ secret: text, secret_env: text })),
  limits: section(
    table({
      step_turns: positive,
      replans: z.int().nonnegative(),
      parallel_steps: positive,
      turns_per_run: positive,
      running_tasks: positive,
    }),
  ),
});
export type SettingsFile = z.output<typeof fileSchema>;

export const MODEL_KEYS: string[] = Object.keys(model.shape);

/** What OpenManus's config.toml may hold that means nothing to Tenax. `*` is every key of a table. */
export const OPENMANUS_KEYS: Record<string, "*" | string[]> = {
  search: ["engine", "fallback_engines", "retry_delay", "max_retries", "lang", "country"],
  browser: [
    "headless",
    "disable_security",
    "extra_chromium_args",
    "chrome_instance_path",
    "wss_url",
    "max_content_length",
    "proxy",
  ],
  mcp: "*",
  runflow: "*",
  daytona: "*",
  sandbox: ["use_sandbox", "work_dir", "memory_limit", "cpu_limit", "timeout", "network_enabled"],
};
