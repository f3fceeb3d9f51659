// The line to one model: its protocol's client, the watch for a stall, and what to say when nobody answers.
import { codeOf, messageOf, rootCause, SetupError } from "../core/errors.js";
import { isTurn } from "../core/roles.js";
import type { Redact } from "../core/secrets.js";
import { otherBaseUrl } from "../settings/addresses.js";
import { describeModel, type ModelSettings, settingOf } from "../settings/models.js";
import { Assembler } from "./assembler.js";
import type { Diagnosis } from "./failures.js";
import type { ModelRequest } from "./model.js";
import { PROTOCOLS } from "./protocols/index.js";
import type { Send, WireRequest } from "./protocols/protocol.js";
import { type Complaint, complaintOf, ProviderError } from "./provider-error.js";

/** How long a reply may go without any of itself arriving. A local model reads a long prompt slowly. */
const STALL_SECONDS = 600;

/** What arrived, and what went wrong if anything did. */
export interface Transmission {
  answer: Assembler;
  complaint?: Complaint;
  unreachable?: Diagnosis;
}

export class Line {
  private readonly clients = new Map<string, Send>();

  /** `locate` gives the settings with the address at which the model can be reached now. */
  constructor(
    private readonly settings: ModelSettings,
    private readonly redact: Redact,
    private readonly locate = async () => settings,
  ) {}

  /** It throws only when the request's signal fires. */
  async send(
    request: ModelRequest,
    wire: Omit<WireRequest, "headers" | "signal">,
    attempt: number,
  ): Promise<Transmission> {
    const { stallSeconds = STALL_SECONDS } = this.settings;
    const stop = new AbortController();
    const abort = () => stop.abort();
    const stall = setTimeout(() => stop.abort(new Error(`nothing came for ${stallSeconds} s`)), stallSeconds * 1000);
    const answer = new Assembler(
      () => stall.refresh(),
      (kind, text) => request.onDelta?.(kind, text, attempt),
    );
    request.signal.addEventListener("abort", abort);
    try {
      request.signal.throwIfAborted();
      const send = await this.client(wire.quirks.usesOtherUrl);
      await request.beforeSend?.();
      await send(
        { ...wire, headers: { ...this.settings.headers, ...headersOf(request) }, signal: stop.signal },
        answer,
      );
      stop.signal.throwIfAborted();
      return { answer };
    } catch (thrown) {
      const error = rootCause(stop.signal.aborted ? stop.signal.reason : thrown);
      abort();
      request.signal.throwIfAborted();
      if (!(error instanceof ProviderError)) return { answer, unreachable: this.unreachable(error) };
      return {
        answer,
        complaint: complaintOf(new ProviderError(this.redact(error.body), error.status, error.headers)),
      };
    } finally {
      clearTimeout(stall);
      request.signal.removeEventListener("abort", abort);
    }
  }

  private async client(usesOtherUrl: boolean | undefined): Promise<Send> {
    const located = await this.locate();
    const baseUrl = usesOtherUrl ? otherBaseUrl(located.baseUrl) : located.baseUrl;
    const send = this.clients.get(baseUrl) ?? (await PROTOCOLS[located.protocol]()).connect({ ...located, baseUrl });
    this.clients.set(baseUrl, send);
    return send;
  }

  private unreachable(error: unknown): Diagnosis {
    const { settings } = this;
    const details = this.redact(messageOf(error) || (codeOf(error) ?? "no answer"));
    if (error instanceof SetupError) return { kind: "refused", message: details };
    const model = describeModel(settings);
    // Waiting does not mend a certificate.
    if (/CERT|UNABLE_TO_VERIFY/.test(codeOf(error) ?? "")) {
      return { kind: "refused", message: `${model} is not trusted: ${details}. Set NODE_EXTRA_CA_CERTS.` };
    }
    const advice = settings.file ? "" : ` If that lasts, check ${settingOf(settings, "base_url")}.`;
    return { kind: "outage", message: `${model} did not answer: ${details}.${advice}` };
  }
}

function headersOf({ role, origin: { taskId, stepId } }: ModelRequest): Record<string, string> {
  const headers = { "X-Tenax-Task": taskId, "X-Tenax-Role": isTurn(role) ? "agent" : role };
  if (stepId === undefined) return headers;
  // A step's id is the model's text, and a header takes only printable ASCII.
  const percentEncoded = (char: string) => Buffer.from(char).toString("hex").replace(/../g, "%$&").toUpperCase();
  return { ...headers, "X-Tenax-Step": stepId.replace(/[^ -$&-~]/gu, percentEncoded) };
}
