// OpenTelemetry's standard variables that say whether to trace, and where to. Its SDK reads the others.

export interface TracingSettings {
  /** Takes OTLP over HTTP. */
  url: string;
  /** Whether spans hold prompts, replies, arguments and results. */
  withContent: boolean;
}

const USUAL_ENDPOINT = "http://localhost:4318";

/** These variables are often set for a whole machine, so one that does not suit Tenax only draws a notice. */
export function readTracing(env: (name: string) => string | undefined): {
  settings?: TracingSettings;
  notices: string[];
  secrets: string[];
} {
  const word = (name: string) => env(name)?.toLowerCase();
  const otlp = (option: string) => [`OTEL_EXPORTER_OTLP_TRACES_${option}`, `OTEL_EXPORTER_OTLP_${option}`].find(env);
  const secrets = keysIn(env(otlp("HEADERS") ?? "") ?? "");
  const off = (why?: string) => ({ notices: why ? [`No traces are sent: ${why}`] : [], secrets });

  const exporters = word("OTEL_TRACES_EXPORTER")?.split(/\s*,\s*/);
  const endpoint = otlp("ENDPOINT");
  if (word("OTEL_SDK_DISABLED") === "true" || exporters?.includes("none") || !(endpoint || exporters)) return off();
  if (exporters && !exporters.includes("otlp")) return off("OTEL_TRACES_EXPORTER must be otlp.");
  const protocol = otlp("PROTOCOL");
  if (protocol && !word(protocol)?.startsWith("http/"))
    return off(`${protocol} must be http/protobuf, which a collector usually takes on port 4318.`);
  const given = env(endpoint ?? "") ?? USUAL_ENDPOINT;
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
    return off(`${endpoint} must be a web address, such as ${USUAL_ENDPOINT}.`);

  const url = endpoint?.includes("TRACES") ? given : `${given.replace(/\/+$/, "")}/v1/traces`;
  const capture = word("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT") ?? "";
  const withContent = ["true", "span_only", "span_and_event"].includes(capture);
  return { settings: { url, withContent }, notices: [], secrets };
}

/** Of `name=value,name=value`. */
function keysIn(headers: string): string[] {
  const values = headers.matchAll(/(?:key|token|auth|secret|team)[^=,]*=\s*(?:(?:Bearer|Basic)(?: |%20))?([^,]+)/gi);
  return [...values].flatMap(([, value]) => value?.trim() ?? []);
}
