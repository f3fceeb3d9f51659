// The few settings that say where a running server is. Reading and checking them all takes several times as long.
import { resolve } from "node:path";
import { objectOf } from "../core/json.js";
import { Home } from "./home.js";
import { readText } from "./read-text.js";

export type Environment = Record<string, string | undefined>;

export interface Whereabouts {
  home: Home;
  /** `url` is a server that is not this home's own. */
  server: { port?: number; token?: string; url?: string };
}

export const variablesOf = (environment: Environment) => (name: string) => environment[name]?.trim() || undefined;

export function filesOf(environment: Environment): { home: Home; configPath: string } {
  const env = variablesOf(environment);
  const home = new Home(env("TENAX_HOME"));
  return { home, configPath: resolve(env("TENAX_CONFIG") ?? home.file("tenax.toml")) };
}

/** Checks nothing, and may throw anything. `loadSettings` is what names a fault. */
export async function glanceAtSettings(environment: Environment = process.env): Promise<Whereabouts> {
  const env = variablesOf(environment);
  const { home, configPath } = filesOf(environment);
  const text = readText(configPath, env("TENAX_CONFIG") && "TENAX_CONFIG") ?? "";
  const { port, token } = objectOf(text.includes("server") && (await import("smol-toml")).parse(text).server);
  return {
    home,
    server: {
      port: Number(env("TENAX_PORT") ?? port),
      token: env("TENAX_TOKEN") ?? (typeof token === "string" ? token : undefined),
      url: env("TENAX_URL")?.replace(/\/+$/, ""),
    },
  };
}
