// Sends spans over OTLP, in batches and off every task's path.

import { type Attributes, type Context, ROOT_CONTEXT, SpanStatusCode, type Tracer, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  defaultResource,
  detectResources,
  envDetector,
  hostDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  RandomIdGenerator,
  type SpanExporter,
} from "@opentelemetry/sdk-trace-base";
import { codeOf, messageOf } from "../core/errors.js";
import { type Redact, redactedJson } from "../core/secrets.js";
import { clip } from "../core/text.js";
import { waitAtMost } from "../core/time-limit.js";
import type { StoredChange, Work } from "../core/work.js";
import type { Log } from "../settings/log.js";
import type { TracingSettings } from "../settings/tracing.js";
import { VERSION } from "../settings/version.js";
import type { ModelCalled, Observer, ToolRan } from "./observer.js";
import { agentSpans, chatSpan, type SpanDraft, toolSpan } from "./spans.js";
import { idsOf } from "./trace-ids.js";

const LAST_FLUSH_MS = 2000;
/** A collector refuses a whole batch that is too large. */
const MAX_TEXT_CHARS = 8000;

export class Traces implements Observer {
  private readonly provider: BasicTracerProvider;
  private readonly tracer: Tracer;
  /** The SDK takes a span's ids only from its generator. */
  private nextIds?: ReturnType<typeof idsOf>;

  constructor(
    private readonly settings: TracingSettings,
    private readonly redact: Redact,
    log: Log,
  ) {
    const random = new RandomIdGenerator();
    this.provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(
          resourceFromAttributes({ "service.name": "tenax", "service.version": VERSION, "process.pid": process.pid }),
        )
        .merge(detectResources({ detectors: [hostDetector, envDetector] })),
      idGenerator: {
        generateTraceId: () => this.nextIds?.traceId ?? random.generateTraceId(),
        generateSpanId: () => this.nextIds?.spanId ?? random.generateSpanId(),
      },
      spanProcessors: [new BatchSpanProcessor(exporterTo(settings.url, log))],
    });
    this.tracer = this.provider.getTracer("tenax", VERSION);
  }

  taskChanged(change: StoredChange): void {
    for (const span of agentSpans(change)) this.send(span);
  }

  modelCalled(call: ModelCalled): void {
    const { work } = call.request.origin;
    if (work) this.send(chatSpan(call, work));
  }

  toolRan(run: ToolRan): void {
    this.send(toolSpan(run));
  }

  async close(): Promise<void> {
    await waitAtMost(
      LAST_FLUSH_MS,
      this.provider.shutdown().catch(() => {}),
    );
  }

  private send({ operation, subject, kind, work, startedAt, endedAt, error, attributes, content }: SpanDraft): void {
    const isAgent = operation === "invoke_agent";
    const parent = isAgent ? work.step && { ...work, step: undefined } : work;
    const common = {
      "gen_ai.operation.name": operation,
      "gen_ai.conversation.id": work.taskId,
      "tenax.step.id": work.step?.id,
      "error.type": error,
    };
    const options = { kind, startTime: new Date(startedAt), attributes: { ...common, ...attributes } };
    const context = parent ? this.within(parent) : ROOT_CONTEXT;
    const start = () => this.tracer.startSpan(`${operation} ${subject}`, options, context);
    const span = isAgent ? this.withIdsOf(work, start) : start();
    if (content && this.settings.withContent && span.isRecording()) span.setAttributes(this.asText(content()));
    if (error) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(endedAt));
  }

  /**
   * The parent's own span is sent when its work ends, by whichever process ends it. This stand-in is never ended. It
   * has the same ids, and so the same verdict from the sampler.
   */
  private within(work: Work): Context {
    const standIn = this.withIdsOf(work, () => this.tracer.startSpan("invoke_agent", {}, ROOT_CONTEXT));
    return trace.setSpanContext(ROOT_CONTEXT, standIn.spanContext());
  }

  private withIdsOf<T>(work: Work, start: () => T): T {
    this.nextIds = idsOf(work);
    try {
      return start();
    } finally {
      this.nextIds = undefined;
    }
  }

  private asText(content: Record<string, unknown>): Attributes {
    // Masked first, because half of a key could no longer be recognized.
    const jsonOf = (value: unknown) =>
      JSON.stringify(JSON.parse(redactedJson(value, this.redact)), (_key, inner: unknown) =>
        typeof inner === "string" ? clip(inner, MAX_TEXT_CHARS) : inner,
      );
    return Object.fromEntries(
      Object.entries(content).flatMap(([name, value]) => (value ? [[name, jsonOf(value)]] : [])),
    );
  }
}

/** Says once in each outage that spans are being lost, which the SDK does in silence. */
function exporterTo(url: string, log: Log): SpanExporter {
  const exporter = new OTLPTraceExporter({ url });
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !isFailing)
          log.warn(
            `Traces are being dropped: ${new URL(url).origin} did not take them (${messageOf(error) || codeOf(error)}).`,
          );
        isFailing = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
