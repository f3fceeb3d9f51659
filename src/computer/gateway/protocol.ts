// What a worker tells the gateway: a line of JSON, answered by another. A gateway outlives upgrades, so only add to it.
import type { Policy } from "../../network/policy.js";

export type Doorway =
  /** A port on this machine, which takes a password. */
  | { kind: "loopback" }
  /** The network namespace of this process. */
  | { kind: "namespace"; pid: number }
  /** `node` is the command that runs Node there. */
  | { kind: "container"; socketPath: string; container: string; node: string[] };

export interface Opening {
  /** The doorway closes when this folder is gone. */
  boxDir: string;
  doorway: Doorway;
  policy: Policy;
  /** The task's own: it is the proxy's password, and part of the stand-ins for its secrets. */
  token: string;
  /** The key and certificate with which the gateway speaks as the hosts that secrets are bound to, in PEM. */
  authority?: string;
}

export type Opened = { port: number } | { fault: string };

/** The proxy's port in a box that has a loopback of its own. */
export const BOX_PROXY_PORT = 61_080;

/** In the box's folder: the latest connections that were refused or failed. */
export const TROUBLES_FILE = "troubles.json";

export interface Trouble {
  at: number;
  text: string;
}
