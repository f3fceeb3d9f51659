// What the settings would be with another default model. A key stays with the address that it was given for.
import { Refusal } from "../core/errors.js";
import type { ModelChoice, ModelEndpoint } from "../core/model-list.js";
import { DEFAULT_MODEL, type ModelSettings } from "../settings/models.js";
import { readText } from "../settings/read-text.js";
import type { ModelTable } from "../settings/schema.js";
import { loadSettings, type Settings } from "../settings/settings.js";
import { editTable } from "../settings/toml-edit.js";
import { baseUrlOf, findKeys } from "./discover.js";

const OVERRULING = { name: "TENAX_MODEL", baseUrl: "OPENAI_BASE_URL", protocol: "TENAX_API_TYPE" } as const;
const OF_ENDPOINT = ["api_type", "api_version", "region", "file", "headers", "api_key", "api_key_env"];
const OF_MODEL = ["context_window", "price", "sees_images", "tool_calls", "extra_body"];

export interface KnownKey {
  address: string;
  value: string;
  variable?: string;
}

const isSameAddress = (a: string, b: string) => baseUrlOf(a) === baseUrlOf(b);
const without = (keys: string[]) => Object.fromEntries(keys.map((key) => [key, undefined]));

export function knownKeys({ models, environment }: Settings): KnownKey[] {
  const env = (name: string | undefined) => environment[name ?? ""]?.trim() || undefined;
  const usual = env("OPENAI_API_KEY");
  const inUse = models.map(({ baseUrl, apiKey, keyVariable, file }) => ({
    address: file ? undefined : baseUrl,
    value: apiKey,
    variable: keyVariable || (apiKey === usual ? "OPENAI_API_KEY" : undefined),
  }));
  const given = [...inUse, { address: env("OPENAI_BASE_URL"), value: usual, variable: "OPENAI_API_KEY" }];
  const ofMakers = findKeys(environment, undefined)
    .map(({ llm }) => ({ address: llm.base_url, value: env(llm.api_key_env), variable: llm.api_key_env }))
    .filter(({ value }) => !given.some((key) => key.address && key.value === value));
  return [...given, ...ofMakers].flatMap(({ address, value, variable }) =>
    address && value ? { address, value, variable } : [],
  );
}

export function keyFor(settings: Settings, { address, apiKey }: ModelEndpoint): Omit<KnownKey, "address"> | undefined {
  return apiKey ? { value: apiKey } : knownKeys(settings).find((key) => isSameAddress(key.address, address));
}

/** The file's new text, and the settings that it gives. It throws unless the choice would then be the default model. */
export function withChoice(settings: Settings, choice: ModelChoice) {
  const { configPath, environment } = settings;
  const before = readText(configPath, undefined) ?? "";
  const fileAlone = { ...environment, ...without(Object.values(OVERRULING)) };
  const now = loadSettings(environment, before);
  // A file may have an endpoint, and leave the model's name to the environment.
  const old =
    loadSettings(fileAlone, before).model ?? loadSettings({ ...fileAlone, TENAX_MODEL: choice.name }, before).model;
  const text = editTable(before, "llm", changesFor(now, choice, old));
  if (text === undefined)
    throw new Refusal("conflict", `${configPath} has its model in a form that Tenax cannot edit. Put it under [llm].`);

  const next = loadSettings(environment, text);
  const meant = loadSettings(fileAlone, text).model;
  const rivals = Object.entries(OVERRULING).flatMap(([field, variable]) => {
    const key = field as keyof typeof OVERRULING;
    return environment[variable]?.trim() && next.model?.[key] !== meant?.[key] ? variable : [];
  });
  if (rivals.length > 0) {
    const advice = "Unset that and start Tenax again, or keep its value.";
    throw new Refusal("conflict", `The environment sets ${rivals.join(" and ")}, which wins over the file. ${advice}`);
  }
  const moved = now.models.find((model) => model.id !== DEFAULT_MODEL && isMoved(model, next));
  if (moved) {
    const advice = `Give it a base_url and a key of its own in ${configPath} first.`;
    throw new Refusal("conflict", `[llm.${moved.id}] takes its address or key from the default model. ${advice}`);
  }
  return { text, next };
}

function changesFor(now: Settings, choice: ModelChoice, old: ModelSettings | undefined): ModelTable {
  const staysThere = old?.baseUrl && !old.file && isSameAddress(old.baseUrl, choice.address);
  const key = keyFor(now, choice);
  // An empty `api_key_env` keeps OPENAI_API_KEY from being sent in this key's place.
  const keys = { api_key: key?.variable ? undefined : key?.value, api_key_env: key?.variable ?? "" };
  return {
    model: choice.name,
    ...(!staysThere && { base_url: choice.address, ...without(OF_ENDPOINT) }),
    ...((!staysThere || choice.apiKey) && keys),
    ...((!staysThere || old.name !== choice.name) && { ...without(OF_MODEL), context_window: choice.window }),
  };
}

function isMoved({ id, baseUrl, apiKey }: ModelSettings, next: Settings): boolean {
  const after = next.models.find((model) => model.id === id);
  return after?.baseUrl !== baseUrl || (apiKey !== undefined && after.apiKey === undefined);
}
