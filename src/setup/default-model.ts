// Tries and sets the default model of a server that runs.
import type { Finding } from "../core/findings.js";
import type { ListedModel, ModelChoice, ModelEndpoint, ModelSetup } from "../core/model-list.js";
import { createRedactor } from "../core/secrets.js";
import { Endpoint } from "../model/endpoint.js";
import { describeModel } from "../settings/models.js";
import { rewrite } from "../settings/rewrite.js";
import type { Settings } from "../settings/settings.js";
import { statOf } from "../settings/stamps.js";
import { checkModel } from "./check-model.js";
import { baseUrlOf, findLocalServers, isChatModel } from "./discover.js";
import { keyFor, knownKeys, withChoice } from "./model-choice.js";
import { listModels } from "./servers.js";

const TEST_MS = 60_000;
/** Advice names settings. Someone who tries a choice has only these three things before them. */
const FIELDS: Record<string, string> = { api_key: "the key", base_url: "the address", model: "the model's name" };
const SETTING = /(?:\w+ \(or )?llm\.(api_key|base_url|model)\b\)?/g;

export async function describeSetup(settings: Settings, hasWorker: boolean): Promise<ModelSetup> {
  const { model, environment, configPath: file } = settings;
  const redact = createRedactor(settings.secrets);
  const ifSet = (variable: string) => (environment[variable]?.trim() ? variable : undefined);
  const finds = await findLocalServers(environment, undefined);
  const servers = [...new Set(finds.map(({ llm }) => llm.base_url ?? ""))].map((address) => ({
    address,
    models: finds.flatMap(({ llm }) =>
      llm.base_url === address ? { name: llm.model ?? "", window: llm.context_window } : [],
    ),
  }));
  const address = environment.OPENAI_BASE_URL?.trim() || (model?.file ? undefined : model?.baseUrl);
  return {
    file,
    current: { address: address ? redact(address) : undefined, name: model?.name },
    overruled: { address: ifSet("OPENAI_BASE_URL"), name: ifSet("TENAX_MODEL") },
    keys: knownKeys(settings).map(({ address, variable }) => ({ address: redact(address), variable })),
    servers,
    hasWorker,
  };
}

export async function suggestModels(settings: Settings, endpoint: ModelEndpoint): Promise<ListedModel[]> {
  const listed = await listModels(baseUrlOf(endpoint.address), keyFor(settings, endpoint)?.value);
  return listed?.filter(isChatModel) ?? [];
}

export async function testModel(settings: Settings, choice: ModelChoice): Promise<Finding[]> {
  const { model, secrets } = withChoice(settings, choice).next;
  const redact = createRedactor(secrets);
  const found = model ? await checkModel(new Endpoint(model, redact), TEST_MS) : [];
  return found.map(([level, text]) => ({
    subject: "model",
    level,
    text: redact(text).replace(SETTING, (setting, key) => FIELDS[key] ?? setting),
  }));
}

/** Everything in this process reads its models from `settings`, and so has the new ones from its next call on. */
export function setDefaultModel(settings: Settings, choice: ModelChoice): void {
  const { home, configPath, secrets } = settings;
  const { text, next } = withChoice(settings, choice);
  const changedAt = () => statOf(configPath)?.mtimeMs ?? 0;
  const note = home.readNote("server");
  const isUpToDate = note && changedAt() <= (note.savedAt ?? note.startedAt);
  rewrite(configPath, text, "TENAX_CONFIG", 0o600);
  secrets.push(...next.secrets.filter((secret) => !secrets.includes(secret)));
  Object.assign(settings, { models: next.models, roles: next.roles, model: next.model });
  if (note?.pid !== process.pid || !note.hasWorker) return;
  const savedAt = isUpToDate ? changedAt() : note.savedAt;
  home.writeNote("server", { ...note, model: next.model && describeModel(next.model), savedAt });
}
