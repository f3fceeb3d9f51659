// The configured models, and the role that each has.
import { dirname, resolve } from "node:path";
import { SetupError } from "../core/errors.js";
import { type Effort, ROLES, type Role } from "../core/roles.js";
import { type Protocol, parseBaseUrl, protocolOf } from "./addresses.js";
import { type LoadedFile, nearest } from "./file.js";
import { MODEL_KEYS, type ModelTable } from "./schema.js";

export const DEFAULT_MODEL = "default";

export interface ModelSettings extends Pick<ModelTable, "temperature" | "headers" | "price" | "region" | "file"> {
  /** What roles and tasks call it. */
  id: string;
  /** What its endpoint calls it. */
  name: string;
  protocol: Protocol;
  baseUrl: string;
  apiKey?: string;
  apiVersion?: string;
  contextWindow?: number;
  maxTokens?: number;
  topP?: number;
  vision?: boolean;
  textTools?: boolean;
  stallSeconds?: number;
  requestsPerMinute?: number;
  tokensPerMinute?: number;
  maxConcurrent?: number;
  extraBody?: Record<string, unknown>;
  /** The variable that was to hold the key. Empty where none may, not even OPENAI_API_KEY. */
  keyVariable?: string;
}

export interface RoleSettings {
  /** Absent where the role has no model of its own. */
  model?: string;
  fallbacks: string[];
  effort?: Effort;
}

export interface ModelsSettings {
  models: ModelSettings[];
  roles: Record<Role, RoleSettings>;
}

type Env = (name: string) => string | undefined;

const VARIABLES = {
  model: "TENAX_MODEL",
  base_url: "OPENAI_BASE_URL",
  api_key: "OPENAI_API_KEY",
  api_type: "TENAX_API_TYPE",
  context_window: "TENAX_CONTEXT_WINDOW",
} as const;

/** How to tell a person which setting to change. */
export function settingOf(
  { id, keyVariable }: Pick<ModelSettings, "id" | "keyVariable">,
  key: keyof ModelTable,
): string {
  if (key === "api_key" && keyVariable) return keyVariable;
  if (id !== DEFAULT_MODEL) return `llm.${id}.${key}`;
  if (key === "api_key" && keyVariable === "") return "llm.api_key";
  return key in VARIABLES ? `${VARIABLES[key as keyof typeof VARIABLES]} (or llm.${key})` : `llm.${key}`;
}

/** By its own name first, then by its endpoint's name for it. */
export function findModel(models: ModelSettings[], name: string): ModelSettings | undefined {
  return models.find(({ id }) => id === name) ?? models.find((model) => model.name === name);
}

export function unknownModel(models: ModelSettings[], name: string): string | undefined {
  if (findModel(models, name)) return undefined;
  const ids = models.map(({ id }) => id);
  const meant = nearest(name, ids);
  const hint = meant ? `Did you mean ${meant}?` : `The models are: ${ids.join(", ") || "none"}.`;
  return `No model named ${JSON.stringify(name)} is configured. ${hint}`;
}

export function readModels({ values, placeOf }: LoadedFile, env: Env, configPath: string): ModelsSettings {
  const entries = Object.entries(values.llm);
  const base = withEnvironment(Object.fromEntries(entries.filter(([key]) => MODEL_KEYS.includes(key))), env);
  const named = entries.filter(([key]) => !MODEL_KEYS.includes(key)) as [string, ModelTable][];
  const tables = new Map([[DEFAULT_MODEL, base], ...named.map(([id, own]) => [id, inherit(base, own)] as const)]);
  const models = [...tables].flatMap(([id, table]) => modelOf(id, table, env, dirname(configPath)) ?? []);

  const roleOf = (role: Role): RoleSettings => {
    // A model that is named after a role has that role, as [llm.vision] does in OpenManus's file.
    const { model = models.find(({ id }) => id === role)?.id, fallbacks = [], effort } = values.roles[role] ?? {};
    const fault = [model ?? [], fallbacks]
      .flat()
      .map((name) => unknownModel(models, name))
      .find(Boolean);
    if (fault) throw new SetupError(`${placeOf("roles", role)}: ${fault}`);
    return { model, fallbacks, effort };
  };
  return { models, roles: Object.fromEntries(ROLES.map((role) => [role, roleOf(role)])) as ModelsSettings["roles"] };
}

function withEnvironment(table: ModelTable, env: Env): ModelTable {
  const window = env(VARIABLES.context_window);
  if (window !== undefined && !(/^\d+$/.test(window) && Number(window) >= 1024)) {
    throw new SetupError(
      `TENAX_CONTEXT_WINDOW is ${JSON.stringify(window)}. Set it to a number of tokens, at least 1024.`,
    );
  }
  const baseUrl = env(VARIABLES.base_url);
  // The file's way to reach one endpoint says nothing about another.
  const isElsewhere =
    baseUrl !== undefined && (table.base_url || table.file) && hostOf({ base_url: baseUrl }) !== hostOf(table);
  const api_key = table.api_key_env === "" ? undefined : table.api_key;
  const kept = isElsewhere
    ? { ...table, api_type: undefined, api_key, api_key_env: undefined, file: undefined }
    : table;
  const model = env(VARIABLES.model) ?? kept.model;
  return {
    ...kept,
    model,
    // The price in the file is that of the model in the file.
    price: kept.model && kept.model !== model ? undefined : kept.price,
    base_url: baseUrl ?? kept.base_url,
    api_key: kept.api_key_env !== undefined ? kept.api_key : (env(VARIABLES.api_key) ?? kept.api_key),
    api_type: env(VARIABLES.api_type) ?? kept.api_type,
    context_window: window === undefined ? kept.context_window : Number(window),
  };
}

/** What describes one model is not passed on to another, and a key never goes to another host. */
function inherit(base: ModelTable, own: ModelTable): ModelTable {
  const { base_url, api_key, api_key_env, api_type, api_version, region, headers, ...ofModel } = base;
  const { max_tokens, temperature, top_p, stall_seconds } = ofModel;
  // With another protocol and its own key it is another maker's model, and not the same gateway's.
  const hasOwnKey = own.api_key !== undefined || own.api_key_env !== undefined;
  const isOtherMaker = hasOwnKey && own.api_type !== undefined && own.api_type !== api_type;
  const address = { api_type, base_url: isOtherMaker ? undefined : base_url, ...own };
  const isSameHost = hostOf(address) === hostOf(base);
  const isSameModel = isSameHost && (own.model === undefined || own.model === base.model);
  return {
    ...(isSameModel ? ofModel : { max_tokens, temperature, top_p, stall_seconds }),
    ...(isSameHost && { base_url, api_type, api_version, region, headers }),
    ...(isSameHost && !hasOwnKey && { api_key, api_key_env }),
    ...own,
  };
}

/** With no address, a table's host is its protocol's maker. */
function hostOf({ file, base_url, api_type }: ModelTable): string | undefined {
  const maker = /anthropic|aws|bedrock|azure/i.exec(api_type ?? "")?.[0] ?? "openai";
  return file ?? (base_url || `api.${maker}.com`).replace(/^\w+:\/\//, "").split("/")[0];
}

function modelOf(id: string, table: ModelTable, env: Env, folder: string): ModelSettings | undefined {
  const { temperature, sees_images: vision, headers, price, file, api_key_env: keyVariable } = table;
  const name = table.model || file?.split("/").at(-1);
  if (!name && id !== DEFAULT_MODEL) throw new SetupError(`[llm.${id}] names no model. Set llm.${id}.model.`);
  if (!name) return undefined;
  const given = table.base_url ? parseBaseUrl(table.base_url, settingOf({ id }, "base_url")) : undefined;
  const { protocol, baseUrl, region, apiVersion } = protocolOf(
    given,
    file ? "chat" : table.api_type,
    settingOf({ id }, "api_type"),
  );
  const apiKey = (keyVariable ? env(keyVariable) : table.api_key) || undefined;
  if (apiKey && /[^ -~]/.test(apiKey)) {
    throw new SetupError(
      `${settingOf({ id, keyVariable }, "api_key")} has a character that no key has. Paste it again.`,
    );
  }
  return {
    ...{ id, name, protocol, baseUrl, apiKey, keyVariable, temperature, vision, headers, price },
    file: file && resolve(folder, file),
    region: table.region || region,
    apiVersion: table.api_version || apiVersion,
    contextWindow: table.context_window,
    maxTokens: table.max_tokens,
    topP: table.top_p,
    textTools: table.tool_calls === "text",
    stallSeconds: table.stall_seconds,
    requestsPerMinute: table.requests_per_minute,
    tokensPerMinute: table.tokens_per_minute,
    maxConcurrent: table.max_concurrent,
    extraBody: table.extra_body,
  };
}

export function describeModel({ name, baseUrl, file }: ModelSettings): string {
  return file ? `${name} under llama.cpp` : `${name} at ${baseUrl ? new URL(baseUrl).origin : "Bedrock"}`;
}
