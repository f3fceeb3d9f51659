import { homedir, hostname } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseRule, type Rules } from "../core/approval-rules.js";
import type { Budget } from "../core/budget.js";
import { SetupError } from "../core/errors.js";
import { DEFAULT_LIMITS, DEFAULT_RUNNING_TASKS, type Limits } from "../core/limits.js";
import type { OwnTool } from "../core/own-tool.js";
import type { S3Settings } from "../core/s3.js";
import { type AlertSettings, readAlerts } from "./alerts.js";
import { type BrowserSettings, readBrowser } from "./browser.js";
import { type ChatSettings, readChat } from "./chat.js";
import { type Database, parseDatabaseUrl, passwordsOf, readDatabases } from "./databases.js";
import { parseSettingsFile } from "./file.js";
import type { Home } from "./home.js";
import { type KnowledgeSettings, readKnowledge } from "./knowledge.js";
import { folderOf, type McpSettings, parseMcpFile } from "./mcp-file.js";
import { DEFAULT_MODEL, type ModelSettings, type ModelsSettings, readModels } from "./models.js";
import { type NetworkSettings, readNetwork } from "./network.js";
import { type OpsServer, readOpsServers, secretsOfServer } from "./ops.js";
import { readText } from "./read-text.js";
import { readS3 } from "./s3.js";
import { SANDBOXES } from "./schema.js";
import { readSearch, type SearchSettings } from "./search.js";
import { readTracing, type TracingSettings } from "./tracing.js";
import { type Environment, filesOf, variablesOf } from "./whereabouts.js";

export type { Environment };

export interface SandboxSettings {
  kind: (typeof SANDBOXES)[number];
  /** More folders that commands may read. */
  mounts: string[];
  /** More variables that commands get. */
  env: Record<string, string>;
  dockerHost?: string;
  /** Default: Tenax's own. */
  image?: string;
  /** In bytes. */
  memory: number;
  cpus: number;
  processes: number;
  /** After which a task's container and browser are stopped. */
  idleSeconds: number;
  /** Whether the workspace is recorded after each change, for forks. */
  snapshots: boolean;
}

export interface Settings extends ModelsSettings {
  home: Home;
  configPath: string;
  /** What these settings were read from, beside the file. */
  environment: Environment;
  /** Files with keys in them, which commands must not read wherever they are. */
  privatePaths: string[];
  cacheDir: string;
  /** The default model. */
  model?: ModelSettings;
  /** For the limits that a task does not set. */
  budget: Partial<Budget>;
  /** `url` is for clients: a server that is not this home's own. `publicUrl` is where browsers reach this one. */
  server: { host: string; port?: number; token?: string; url?: string; publicUrl?: string };
  /** PostgreSQL, for a cluster. Default: SQLite files in the home. */
  databaseUrl?: string;
  /** Where a cluster keeps its files. Default: in its database. */
  s3?: S3Settings;
  /** How long a host may be silent, how long SIGTERM waits for what is under way, and how long ended tasks' folders stay. */
  cluster: { leaseSeconds: number; drainSeconds: number; keepFoldersHours: number };
  temporal: { address?: string; program?: string; port?: number; uiPort?: number; uiUrl?: string };
  sandbox: SandboxSettings;
  network: NetworkSettings;
  search: SearchSettings;
  knowledge: KnowledgeSettings;
  /** Where skills are looked for. Of two with one name, the earlier is used. */
  skillFolders: string[];
  /** The user's own tools: the paths of modules, or else tools that a program gives. */
  tools: (string | OwnTool)[];
  databases: Database[];
  opsServers: OpsServer[];
  alerts: AlertSettings;
  chat: ChatSettings;
  browser: BrowserSettings;
  approvals: Rules;
  mcp: McpSettings;
  limits: Limits;
  /** How many tasks may run at once. */
  runningTasks: number;
  /** Days after its end at which a task, or only its snapshots, are removed. Default: never. */
  retention: { tasksDays?: number; snapshotsDays?: number };
  /** The key that signs webhooks. Default: one that is generated in the home. */
  webhookSecret?: string;
  /** Every key in the settings, so that each can be masked. Keys that come later, such as a login's, are added. */
  secrets: (string | undefined)[];
  logLevel: string;
  /** Where a worker that runs alone serves /healthz and /metrics. Default: nowhere. */
  workerPort?: number;
  tracing?: TracingSettings;
  /** What was read and has no effect. */
  notices: string[];
}

export const DEFAULT_PORT = 7380;

export function noModelAdvice({ databaseUrl }: Pick<Settings, "databaseUrl">): string {
  const fix = "set TENAX_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY, or run `tenax init`, and start Tenax again.";
  return databaseUrl
    ? `No model is configured on ${hostname()}: there, ${fix}`
    : `No model is configured: ${fix} The Model screen of the web page sets one with no restart.`;
}

const OVERRULED = "llm.api_key has no effect, because OPENAI_API_KEY is set and is sent in its place.";
const NEEDS_SNAPSHOTS = "sandbox.snapshots has no effect on a cluster, whose machines share files as snapshots.";
const SECRETS = [
  "OPENAI_API_KEY",
  "TENAX_TOKEN",
  "TEMPORAL_API_KEY",
  "TEMPORAL_TLS_CLIENT_KEY_DATA",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "TENAX_S3_SECRET_ACCESS_KEY",
  "TENAX_S3_SESSION_TOKEN",
  "AWS_BEARER_TOKEN_BEDROCK",
];

/** Reads the environment, then tenax.toml. Flags win by being laid over the environment. `toml` stands in for the file. */
export function loadSettings(environment: Environment = process.env, toml?: string): Settings {
  const env = variablesOf(environment);
  const { home, configPath } = filesOf(environment);
  const read = (path: string, setting: string) => readText(path, env(setting) && setting);
  const file = parseSettingsFile(configPath, toml ?? read(configPath, "TENAX_CONFIG") ?? "");
  const mcpPath = resolve(env("TENAX_MCP_CONFIG") ?? join(dirname(configPath), "mcp.json"));
  const { llm, budget, server, temporal, sandbox, approvals, limits, retention, webhooks } = file.values;
  const webhookSecret = env(webhooks.secret_env ?? "TENAX_WEBHOOK_SECRET") ?? webhooks.secret;
  const network = readNetwork(file, env, configPath);
  const mcp = { path: mcpPath, folder: folderOf(mcpPath, home), environment, secrets: network.secrets };
  // A fault in the other file says nothing about a text that is being tried.
  const mcpFile = parseMcpFile(mcp, toml === undefined ? (read(mcpPath, "TENAX_MCP_CONFIG") ?? "") : "");
  const search = readSearch(file.values.search, env, file.placeOf);
  const knowledge = readKnowledge(file.values.knowledge, file.placeOf, env, configPath);
  const beside = (path: string) => resolve(dirname(configPath), path.replace(/^~(?=\/|$)/, homedir()));
  const databases = readDatabases(file, env);
  const databaseUrl = parseDatabaseUrl(env("TENAX_DATABASE_URL"));
  const opsServers = readOpsServers(file, env);
  const alerts = readAlerts(file, env);
  const chat = readChat(file, env);
  const isCluster = env("TENAX_DATABASE_URL") !== undefined;
  const tracing = readTracing(env);
  const rulesOf = (texts: string[] = []) => texts.flatMap((text) => parseRule(text) ?? []);
  const port = (name: string) => parsePort(name, env(name));
  const { models, roles } = readModels(file, env, configPath);
  const isKeyOverruled =
    llm.api_key && llm.api_key_env === undefined && (env("OPENAI_API_KEY") ?? llm.api_key) !== llm.api_key;
  const keysInHeaders = models.flatMap(({ headers = {} }) =>
    Object.entries(headers).flatMap(([name, value]) => (/key|token|auth|secret/i.test(name) ? value : [])),
  );

  return {
    home,
    configPath,
    environment,
    privatePaths: [configPath, mcpPath, ...network.secrets.flatMap(({ path }) => path ?? [])],
    cacheDir: env("TENAX_CACHE") ?? join(env("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "tenax"),
    models,
    roles,
    model: models.find(({ id }) => id === DEFAULT_MODEL),
    budget: { ...(llm.max_input_tokens && { tokens: llm.max_input_tokens }), ...budget },
    server: {
      host: env("TENAX_HOST") ?? server.host ?? "127.0.0.1",
      port: port("TENAX_PORT") ?? server.port,
      token: env("TENAX_TOKEN") ?? server.token,
      url: env("TENAX_URL")?.replace(/\/+$/, ""),
      publicUrl: env("TENAX_PUBLIC_URL")
        ? parseOrigin("TENAX_PUBLIC_URL", env("TENAX_PUBLIC_URL"))
        : parseOrigin(`${file.placeOf("server", "public_url")}: server.public_url`, server.public_url),
    },
    databaseUrl,
    s3: isCluster ? readS3(env) : undefined,
    cluster: {
      leaseSeconds: file.values.cluster.lease_seconds ?? 30,
      // A single machine's commands outlive the worker, and nobody else could do the work meanwhile.
      drainSeconds: file.values.cluster.drain_seconds ?? (isCluster ? 20 : 0),
      keepFoldersHours: file.values.cluster.keep_folders_hours ?? 24,
    },
    temporal: {
      address: env("TEMPORAL_ADDRESS"),
      program: env("TENAX_TEMPORAL_PROGRAM") ?? temporal.program,
      port: port("TENAX_TEMPORAL_PORT") ?? temporal.port,
      uiPort: port("TENAX_TEMPORAL_UI_PORT") ?? temporal.ui_port,
      uiUrl: env("TENAX_TEMPORAL_UI_URL") ?? temporal.ui_url,
    },
    sandbox: {
      kind: parseChoice("TENAX_SANDBOX", env("TENAX_SANDBOX"), SANDBOXES) ?? sandbox.kind ?? "auto",
      mounts: sandbox.mounts ?? [],
      env: sandbox.env ?? {},
      dockerHost: env("DOCKER_HOST"),
      image: sandbox.image,
      memory: sandbox.memory ?? 4 * 1024 ** 3,
      cpus: sandbox.cpus ?? 2,
      processes: sandbox.processes ?? 1024,
      snapshots: isCluster || (sandbox.snapshots ?? true),
      idleSeconds: sandbox.idle_seconds ?? 300,
    },
    network,
    search,
    knowledge,
    skillFolders: [home.file("skills"), ...(file.values.skills.folders ?? []).map(beside)],
    tools: (file.values.tools.modules ?? []).map(beside),
    databases,
    opsServers,
    alerts,
    chat,
    browser: readBrowser(file.values.browser, env),
    approvals: { allow: rulesOf(approvals.allow), ask: rulesOf(approvals.ask), deny: rulesOf(approvals.deny) },
    mcp,
    limits: {
      stepTurns: limits.step_turns ?? DEFAULT_LIMITS.stepTurns,
      replans: limits.replans ?? DEFAULT_LIMITS.replans,
      parallelSteps: limits.parallel_steps ?? DEFAULT_LIMITS.parallelSteps,
      turnsPerRun: limits.turns_per_run ?? DEFAULT_LIMITS.turnsPerRun,
    },
    runningTasks: limits.running_tasks ?? DEFAULT_RUNNING_TASKS,
    retention: { tasksDays: retention.tasks_days, snapshotsDays: retention.snapshots_days },
    webhookSecret,
    secrets: [
      webhookSecret,
      ...models.map(({ apiKey }) => apiKey),
      ...keysInHeaders,
      llm.api_key,
      server.token,
      alerts.token,
      ...chat.secrets,
      ...mcpFile.secrets,
      ...SECRETS.map(env),
      ...search.secrets,
      ...tracing.secrets,
      ...knowledge.secrets,
      ...databases.flatMap(passwordsOf),
      ...(databaseUrl ? [...passwordsOf({ url: databaseUrl }), env("PGPASSWORD")] : []),
      ...opsServers.flatMap(secretsOfServer),
      ...network.secrets.map(({ value }) => value),
    ],
    notices: [
      ...file.notices,
      ...network.notices,
      ...(isKeyOverruled ? [`${file.placeOf("llm", "api_key")}: ${OVERRULED}`] : []),
      ...(isCluster && sandbox.snapshots === false
        ? [`${file.placeOf("sandbox", "snapshots")}: ${NEEDS_SNAPSHOTS}`]
        : []),
      ...(!isCluster && env("TENAX_S3_URL") ? ["TENAX_S3_URL has no effect without TENAX_DATABASE_URL."] : []),
      ...mcpFile.notices,
      ...tracing.notices,
    ],
    workerPort: port("TENAX_WORKER_PORT") ?? server.worker_port,
    tracing: tracing.settings,
    logLevel: parseChoice("TENAX_LOG", env("TENAX_LOG"), ["debug", "info", "warn", "error", "silent"]) ?? "warn",
  };
}

function parsePort(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new SetupError(
    `${name} is ${JSON.stringify(text)}. Set it to a port number up to 65535, or to 0 for any free port.`,
  );
}

function parseOrigin(name: string, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  if (/^https?:\/\/[^/?#@]+\/?$/i.test(text) && URL.canParse(text)) return new URL(text).origin;
  throw new SetupError(
    `${name} is ${JSON.stringify(text)}. Set it to an address with no path, such as https://tenax.example.com.`,
  );
}

function parseChoice<T extends string>(name: string, text: string | undefined, choices: readonly T[]): T | undefined {
  const choice = choices.find((each) => each === text);
  if (text === undefined || choice) return choice;
  throw new SetupError(`${name} is ${JSON.stringify(text)}. Set it to one of: ${choices.join(", ")}.`);
}
