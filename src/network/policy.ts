import { type HostRule, parseHostRule } from "../core/hosts.js";
import type { TaskNetwork } from "../core/task.js";
import type { TaskSpec } from "../core/task-record.js";
import { isPermitted, type NetworkSettings } from "../settings/network.js";

/** All that decides what one task reaches, and how. It is plain data, so that another process can be given it. */
export interface Policy extends Pick<NetworkSettings, "proxies" | "certificates" | "secrets"> {
  /** Nothing is open but what is `allowed`. */
  isClosed: boolean;
  /** The private hosts that are open. */
  allowed: HostRule[];
  /** For commands on the host, which could go around the rules anyway. */
  reachesAll?: boolean;
}

/** A trial also reaches its case's site. A fork of it does not, because it may outlast the site. */
export function policyOfTask(settings: NetworkSettings, { network, trial, forkedFrom }: TaskSpec): Policy {
  const policy = policyOf(settings, network);
  if (trial?.sitePort === undefined || forkedFrom) return policy;
  return { ...policy, allowed: [...policy.allowed, { host: "127.0.0.1", port: trial.sitePort }] };
}

export function policyOf(settings: NetworkSettings, network: TaskNetwork | undefined): Policy {
  const { proxies, certificates, secrets, allow } = settings;
  const isClosed = network === "none" || (network === undefined && settings.isClosedByDefault);
  // The settings may have changed since the task was accepted.
  const own = (typeof network === "object" ? network.allow : [])
    .flatMap((text) => parseHostRule(text) ?? [])
    .filter((rule) => isPermitted(settings, rule));
  return {
    proxies,
    certificates,
    isClosed,
    secrets: isClosed ? [] : secrets,
    allowed: isClosed ? [] : [...allow, ...own],
  };
}
