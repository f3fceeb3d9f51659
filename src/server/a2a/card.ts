// The agent card, as JSON. It has the fields of both versions, since most clients name no version when they fetch it.
import type { AgentProfile } from "../../core/agents.js";
import type { JsonObject } from "../../core/json.js";
import { VERSION } from "../../settings/version.js";

export const A2A_PATH = "/a2a";
export const A2A_VERSIONS = ["1.0", "0.3"];

export function cardOf(origin: string, profiles: AgentProfile[]): JsonObject {
  const url = origin + A2A_PATH;
  return {
    name: "Tenax",
    description:
      "A general-purpose agent for long jobs. It plans, runs code in a sandbox, browses and makes files. To choose a skill, give its id as `skill` in the message's metadata.",
    version: VERSION,
    supportedInterfaces: A2A_VERSIONS.map((protocolVersion) => ({ url, protocolBinding: "JSONRPC", protocolVersion })),
    capabilities: { streaming: true, pushNotifications: false },
    securitySchemes: { token: { httpAuthSecurityScheme: { scheme: "bearer" }, type: "http", scheme: "bearer" } },
    securityRequirements: [{ schemes: { token: { list: [] } } }],
    defaultInputModes: ["text/plain", "application/json", "*/*"],
    defaultOutputModes: ["text/markdown", "application/json", "*/*"],
    skills: profiles.map(({ name, description }) => ({ id: name, name, description, tags: [name] })),
    ...{ url, preferredTransport: "JSONRPC", protocolVersion: "0.3.0", security: [{ token: [] }] },
  };
}
