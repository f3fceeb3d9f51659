// One configured model: sends a request, learns from a refusal, and tries again where that needs no wait.

import { sha256 } from "../computer/hash.js";
import type { Reply } from "../core/entries.js";
import type { Effort } from "../core/roles.js";
import type { Redact } from "../core/secrets.js";
import { paragraphs } from "../core/text.js";
import { estimateTokens } from "../core/tokens.js";
import { type ModelSettings, settingOf } from "../settings/models.js";
import type { Assembler } from "./assembler.js";
import { classify, type Diagnosis } from "./failures.js";
import { Limiter } from "./limiter.js";
import { Line } from "./line.js";
import type { Completion, Message, ModelRequest } from "./model.js";
import { prepare } from "./prepare.js";
import { priceOf } from "./prices.js";
import { type Lesson, lessonFrom, type Quirks, refusalKey, type Sent, withLesson } from "./quirks.js";
import { replyOf } from "./reply.js";
import { fewestTokens, tokensOfRequest } from "./size.js";
import { silentWindow, WindowGauge } from "./window-gauge.js";

/** For protocols that demand a cap, or that have a low one of their own. */
const USUAL_CAP = 32_000;
const MAX_LESSONS = 10;
const MAX_GARBLED = 3;
const MEND_IT = "Reply again: with a well-formed call of one of your tools, or with your answer as plain text.";
/** Fields that only a person would have asked for, and so would miss. */
const CHOSEN_FIELDS = /^(temperature|top_?p)$|=/i;

/** One request, across its tries. */
interface Exchange extends Pick<Completion, "charges" | "notices"> {
  request: ModelRequest;
  effort?: Effort;
  tokens: number;
  quirks: Quirks;
  tries: number;
}

export class Endpoint {
  readonly gauge: WindowGauge;
  private quirks: Quirks;
  private hasAnswered = false;
  private hasSeen = false;
  private readonly origin: string;
  private readonly line: Line;

  constructor(
    readonly settings: ModelSettings,
    redact: Redact,
    locate?: () => Promise<ModelSettings>,
    private readonly limiter = new Limiter(settings),
  ) {
    this.line = new Line(settings, redact, locate);
    const { protocol, baseUrl, name, vision, textTools, contextWindow } = settings;
    this.origin = sha256(`${protocol} ${baseUrl} ${name}`).slice(0, 12);
    this.quirks = { refused: [], blind: vision === false, textTools };
    this.gauge = new WindowGauge(contextWindow);
  }

  get room(): number {
    return this.gauge.room(this.capWith(this.quirks));
  }

  get isBlind(): boolean {
    return this.quirks.blind === true;
  }

  /** A provider's error is a value. It throws only when the request's signal fires. */
  async complete(request: ModelRequest, effort?: Effort): Promise<Completion> {
    const tokens = request.tokens ?? tokensOfRequest(request);
    const exchange: Exchange = { request, effort, tokens, quirks: this.quirks, tries: 0, charges: [], notices: [] };
    const lessons: Lesson[] = [];
    for (let garbled = 0; ; ) {
      const outcome = await this.tryInTurn(exchange, lessons.length < MAX_LESSONS);
      if ("change" in outcome) {
        lessons.push(outcome);
        exchange.quirks = withLesson(exchange.quirks, outcome);
        if (!outcome.keep) this.quirks = withLesson(this.quirks, outcome);
      } else if ("kind" in outcome && outcome.kind === "garbled" && ++garbled < MAX_GARBLED) {
        exchange.request = { ...request, messages: withNote(request.messages, `${outcome.message} ${MEND_IT}`) };
      } else {
        if (!("kind" in outcome))
          this.quirks = lessons.filter(({ keep }) => keep === "success").reduce(withLesson, this.quirks);
        const { charges, notices } = exchange;
        const result = "kind" in outcome ? { failure: this.weigh(outcome, tokens) } : { reply: outcome };
        return { charges, notices: [...notices, ...this.warnings(exchange.quirks)], ...result };
      }
    }
  }

  private async tryInTurn(exchange: Exchange, mayLearn: boolean): Promise<Reply | Diagnosis | Lesson> {
    const end = await this.limiter.enter(exchange.tokens, exchange.request.signal);
    const charged = exchange.charges.length;
    let wasThrottled = false;
    try {
      const outcome = await this.tryOnce(exchange, mayLearn);
      wasThrottled = "kind" in outcome && outcome.kind === "throttled";
      return outcome;
    } finally {
      const charge = exchange.charges[charged];
      end({ wasThrottled, tokens: charge && charge.inputTokens + charge.outputTokens });
    }
  }

  private async tryOnce(exchange: Exchange, mayLearn: boolean): Promise<Reply | Diagnosis | Lesson> {
    const { request, quirks, tokens } = exchange;
    const { name, protocol } = this.settings;
    const { notices, ...prepared } = await prepare(request, { name, origin: this.origin, quirks });
    exchange.notices = notices;
    const sent: Sent = {
      optional: {},
      hasSeen: this.hasSeen || this.settings.vision === true,
      tools: prepared.tools.length > 0,
      images: prepared.messages.some((message) => "images" in message && message.images),
      echoes: prepared.messages.some((message) => "echo" in message && message.echo),
      maxTokens: this.capWith(quirks),
      tokens,
      isUnproven: !this.hasAnswered && (protocol === "chat" || protocol === "responses"),
    };
    const optional = <Fields extends object>(fields: Fields) => {
      const kept = Object.entries(fields).filter(
        ([key, value]) => value !== undefined && !quirks.refused.includes(refusalKey(key, value)),
      );
      Object.assign(sent.optional, Object.fromEntries(kept));
      return Object.fromEntries(kept) as Partial<Fields>;
    };

    const mustCall = sent.tools && request.mustCall;
    const wire = { ...prepared, mustCall, effort: exchange.effort, maxTokens: sent.maxTokens, quirks, optional };
    const { answer, complaint, unreachable } = await this.line.send(request, wire, ++exchange.tries);
    const hasBegun = answer.text || answer.reasoning || answer.calls.length > 0;
    if (hasBegun || !(complaint || unreachable)) await this.charge(exchange, answer);
    if (unreachable) return unreachable;
    if (complaint) return (mayLearn && lessonFrom(complaint, sent, quirks)) || classify(complaint, this.settings);
    this.hasAnswered = true;
    this.hasSeen ||= sent.images;
    return this.truncation(exchange, answer) ?? this.replyOf(exchange, answer, sent);
  }

  private replyOf({ request, quirks }: Exchange, answer: Assembler, { maxTokens }: Sent): Reply | Diagnosis {
    const offered = request.tools.map((tool) => tool.name);
    const reply = replyOf(answer, { offered, textTools: quirks.textTools === true, maxTokens, origin: this.origin });
    return "kind" in reply ? reply : { ...reply, forgetsEchoes: quirks.withoutEchoes };
  }

  private truncation(exchange: Exchange, { usage, isOllama }: Assembler): Diagnosis | undefined {
    const fewest = () => fewestTokens(exchange.request.messages, exchange.tokens);
    const window = usage && silentWindow(fewest, usage, isOllama);
    if (usage && !window) this.gauge.noteSuccess(exchange.tokens, usage);
    if (!window) return undefined;
    const message = `The server cut the prompt to its window of about ${window} tokens without saying so.`;
    exchange.notices.push(`${message} On Ollama, raise OLLAMA_CONTEXT_LENGTH.`);
    this.gauge.guessWindow(exchange.tokens, window);
    return { kind: "overflow", message, window: false };
  }

  private async charge(
    { charges, tokens }: Exchange,
    { usage: given, text, reasoning, calls }: Assembler,
  ): Promise<void> {
    const written = () => estimateTokens([text, reasoning, ...calls.flatMap(({ fragments }) => fragments)].join(""));
    const usage = {
      ...given,
      inputTokens: given?.inputTokens ?? tokens,
      outputTokens: given?.outputTokens ?? written(),
    };
    charges.push({ ...usage, usd: await priceOf(this.settings, usage) });
  }

  /** Learns the window from a failure, and leaves out what only this class needs. */
  private weigh({ window, ...failure }: Diagnosis, tokens: number): Diagnosis {
    if (window) this.gauge.noteStatedWindow(tokens, window);
    else if (failure.kind === "overflow" && window !== false) this.gauge.guessWindow(tokens);
    if (failure.kind !== "garbled") return failure;
    // Some servers answer with nothing when the window is full.
    const mayBeFull = /empty/.test(failure.message) && tokens > (this.gauge.isKnown ? this.room * 0.8 : 4096);
    const advice = `That happened ${MAX_GARBLED} times. Resume the task to try again, or use another model.`;
    return { kind: mayBeFull ? "overflow" : "garbled", message: `${failure.message} ${advice}` };
  }

  private warnings({ refused, needsEffortNone }: Quirks): string[] {
    const { name, extraBody = {} } = this.settings;
    const missed = refused.filter((field) => CHOSEN_FIELDS.test(field) || field in extraBody);
    const noReasoning = `${name} cannot reason while it has tools over Chat Completions, so reasoning is off. Set ${settingOf(this.settings, "api_type")} to responses.`;
    return [
      ...missed.map((field) => `${name} refused ${field}, so it is left out.`),
      ...(needsEffortNone ? [noReasoning] : []),
    ];
  }

  private capWith(quirks: Quirks): number | undefined {
    const { protocol, maxTokens } = this.settings;
    const usual =
      protocol === "anthropic" || protocol === "bedrock"
        ? Math.min(USUAL_CAP, Math.floor(this.gauge.window / 4))
        : undefined;
    const caps = [maxTokens ?? usual, quirks.maxTokens].filter((cap) => cap !== undefined);
    return caps.length > 0 ? Math.min(...caps) : undefined;
  }
}

function withNote(messages: Message[], note: string): Message[] {
  const last = messages.at(-1);
  if (last?.role !== "user") return [...messages, { role: "user", text: note }];
  return [...messages.slice(0, -1), { ...last, text: paragraphs(last.text, note) }];
}
