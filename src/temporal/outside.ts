// An outside Temporal server, as Temporal's standard variables and its own settings file describe it.
import { loadClientConfigProfile, toClientOptions } from "@temporalio/envconfig";
import { messageOf, SetupError } from "../core/errors.js";
import type { Environment } from "../settings/settings.js";
import type { TemporalTarget } from "./connect.js";

export function outsideTarget(address: string, environment: Environment): TemporalTarget {
  // Compose gives a variable that is not set as an empty one, and an empty key would turn TLS on.
  const overrideEnvVars = Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  try {
    const profile = loadClientConfigProfile({ overrideEnvVars });
    // Temporal's library would leave the half out, and the server would only hang up.
    if (!profile.tls?.clientCert !== !profile.tls?.clientKey)
      throw new Error("mutual TLS needs both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH");
    const { connectionOptions, namespace = "default" } = toClientOptions(profile);
    return { options: { ...connectionOptions, address }, namespace };
  } catch (error) {
    throw new SetupError(`The TEMPORAL_ variables cannot be used: ${messageOf(error)}.`);
  }
}
