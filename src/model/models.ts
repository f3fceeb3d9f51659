// Gives each request to its role's model, or to a fallback while that one is out.

import { clearsByItself } from "../core/model-failure.js";
import { isTurn, type Role } from "../core/roles.js";
import type { Redact } from "../core/secrets.js";
import { DEFAULT_MODEL, findModel, type ModelSettings, unknownModel } from "../settings/models.js";
import { noModelAdvice, type Settings } from "../settings/settings.js";
import { Endpoint } from "./endpoint.js";
import { Limiter, type Rates } from "./limiter.js";
import { LOCAL_WINDOW, LocalServer } from "./local-server.js";
import type { Completion, ModelRequest, WatchModel } from "./model.js";

/** How long a model that failed is passed over for its fallbacks. */
const REST_MS = 60_000;

export type Choice = Pick<ModelRequest, "role" | "model" | "profile">;

export class Models {
  /** By their whole settings, so that when the models change, one that has not keeps what it has learnt. */
  private readonly endpoints = new Map<string, Endpoint>();
  private readonly servers = new Map<string, LocalServer>();
  private readonly limiters = new Map<string, Limiter>();
  private readonly restingUntil = new Map<Endpoint, number>();

  constructor(
    private readonly settings: Settings,
    private readonly redact: Redact,
    private readonly watch: WatchModel = (_, complete) => complete(),
  ) {}

  /** The endpoint that the next such request goes to first. */
  endpointFor(choice: Choice): Endpoint | undefined {
    return this.candidates(choice)[0];
  }

  /** The estimated tokens that the next such request may have. */
  roomFor(choice: Choice): number {
    return this.endpointFor(choice)?.room ?? Number.POSITIVE_INFINITY;
  }

  /** Whether an image could be described for a model that cannot see it. */
  hasEyes(profile: Choice["profile"]): boolean {
    const choice = { role: "vision" as const, profile };
    return this.ownModelOf(choice) !== undefined && this.endpointFor(choice)?.isBlind === false;
  }

  /** The model that a profile or the settings give to the role itself. */
  ownModelOf({ role, profile }: Choice): string | undefined {
    return profile?.[role] ?? this.settings.roles[role].model;
  }

  async complete(request: ModelRequest): Promise<Completion> {
    const { effort } = this.roleSettings(request.role);
    const preferred = this.modelOf(request);
    const charges: Completion["charges"] = [];
    let soonest: Completion | undefined;
    for (const [number, endpoint] of this.candidates(request).entries()) {
      const onDelta: ModelRequest["onDelta"] = (kind, text, attempt) =>
        request.onDelta?.(kind, text, number * 100 + attempt);
      const completion = await this.watch({ model: endpoint.settings, request }, () =>
        endpoint.complete({ ...request, onDelta }, effort),
      );
      charges.push(...completion.charges);
      const isFallback = endpoint.settings.id !== preferred?.id;
      const failure = "failure" in completion ? completion.failure : undefined;
      // A fallback that is set up wrongly must not block a task that only has to wait.
      const passesOn = failure && (clearsByItself(failure) || (isFallback && failure.kind !== "overflow"));
      if (!passesOn) {
        const news = isFallback ? [`${preferred?.name} is not answering, so ${endpoint.settings.name} stands in.`] : [];
        return { ...completion, charges, notices: [...news, ...completion.notices] };
      }
      this.restingUntil.set(endpoint, Date.now() + REST_MS);
      if (!soonest || waitOf(completion) < waitOf(soonest)) soonest = completion;
    }
    if (soonest) return { ...soonest, charges };
    const cause = (request.model && unknownModel(this.settings.models, request.model)) || noModelAdvice(this.settings);
    return { charges, notices: [], failure: { kind: "refused", message: `${cause} Then resume the task.` } };
  }

  async close(): Promise<void> {
    for (const server of this.servers.values()) await server.stop();
  }

  private candidates(choice: Choice): Endpoint[] {
    const preferred = this.modelOf(choice);
    if (!preferred) return [];
    const all = new Set([preferred, ...this.roleSettings(choice.role).fallbacks.map((name) => this.modelNamed(name))]);
    const isResting = (endpoint: Endpoint) => Number((this.restingUntil.get(endpoint) ?? 0) > Date.now());
    return [...all]
      .flatMap((model) => (model ? this.endpointOf(model) : []))
      .sort((a, b) => isResting(a) - isResting(b));
  }

  private endpointOf(model: ModelSettings): Endpoint {
    const { vision: role } = this.settings.roles;
    const eyes = this.modelNamed(role.model);
    // Some servers drop images without a word. Whoever names a vision model has said that the others need one.
    const vision = model.vision ?? (eyes && (eyes.name === model.name || role.fallbacks.includes(model.id)));
    const contextWindow = model.contextWindow ?? (model.file === undefined ? undefined : LOCAL_WINDOW);
    const own = { ...model, vision, contextWindow };
    const key = JSON.stringify(own);
    const known = this.endpoints.get(key);
    if (known) return known;
    const server = model.file === undefined ? undefined : this.serverOf(model.file, own);
    const locate = server && (async () => ({ ...own, ...(await server.address()) }));
    const endpoint = new Endpoint(own, this.redact, locate, this.limiterOf(model));
    this.endpoints.set(key, endpoint);
    return endpoint;
  }

  /** A task's own model takes the turns of its loop, and the other roles that have no model of their own. */
  private modelOf({ role, model, profile }: Choice): ModelSettings | undefined {
    const ofRole = this.ownModelOf({ role, profile });
    return this.modelNamed((isTurn(role) ? (model ?? ofRole) : (ofRole ?? model)) ?? DEFAULT_MODEL);
  }

  /** A role with no fallbacks has the agent's, so that one line covers an outage. Those may not be able to see. */
  private roleSettings(role: Role) {
    const { roles } = this.settings;
    const { fallbacks, effort } = roles[role];
    return { effort, fallbacks: role === "vision" || fallbacks.length > 0 ? fallbacks : roles.agent.fallbacks };
  }

  private modelNamed(name: string | undefined): ModelSettings | undefined {
    return name === undefined ? undefined : findModel(this.settings.models, name);
  }

  /** A provider counts a model's requests together, under however many names the settings have it. */
  private limiterOf(model: ModelSettings): Limiter {
    const keyOf = ({ baseUrl, name, apiKey, file }: ModelSettings) => JSON.stringify([baseUrl, name, apiKey, file]);
    const same = this.settings.models.filter((each) => keyOf(each) === keyOf(model));
    const least = (rate: keyof Rates) => same.flatMap((each) => each[rate] ?? []).sort((a, b) => a - b)[0];
    const rates = {
      requestsPerMinute: least("requestsPerMinute"),
      tokensPerMinute: least("tokensPerMinute"),
      maxConcurrent: least("maxConcurrent"),
    };
    const limiter = this.limiters.get(keyOf(model)) ?? new Limiter(rates);
    this.limiters.set(keyOf(model), limiter);
    return limiter;
  }

  private serverOf(file: string, model: ModelSettings): LocalServer {
    // Of several models in one file, the first sets the window.
    const first = this.settings.models.find((each) => each.file === file) ?? model;
    const use = { ...first, contextWindow: first.contextWindow ?? LOCAL_WINDOW };
    const server = this.servers.get(file) ?? new LocalServer(file, use, this.settings);
    this.servers.set(file, server);
    return server;
  }
}

function waitOf(completion: Completion): number {
  const failure = "failure" in completion ? completion.failure : undefined;
  return failure && clearsByItself(failure) ? (failure.retryAfterMs ?? 0) : Number.POSITIVE_INFINITY;
}
