// All that is known of a client, which with no session is what its one request says.
import type { Caller } from "../../core/callers.js";
import { Refusal } from "../../core/errors.js";
import type { TaskService } from "../../tasks/service.js";
import type { Services } from "../../tasks/services.js";

/** Most clients give a request up after 60 s. */
export const MAX_WAIT_SECONDS = 50;
const DEFAULT_WAIT_SECONDS = 45;
/** An older client fails on a result that links to a resource. */
const FIRST_VERSION_WITH_LINKS = "2025-06-18";

export interface Visit {
  services: Services;
  caller: Caller;
  /** Held to the caller. */
  tasks: TaskService;
  /** The address at which people reach this server. */
  origin: string;
  takesLinks: boolean;
  waitSeconds: number;
  /** Fires when the client has gone. */
  signal: AbortSignal;
}

export function visitOf(services: Services, caller: Caller, request: Request): Visit {
  const { origin, searchParams } = new URL(request.url);
  const wait = Number(searchParams.get("wait") ?? DEFAULT_WAIT_SECONDS);
  if (!(wait >= 0)) throw new Refusal("invalid", "wait: must be a number of seconds.");
  return {
    services,
    caller,
    tasks: services.tasks.as(caller),
    origin: services.home.settings.server.publicUrl ?? origin,
    takesLinks: (request.headers.get("mcp-protocol-version") ?? "") >= FIRST_VERSION_WITH_LINKS,
    waitSeconds: Math.min(wait, MAX_WAIT_SECONDS),
    get signal() {
      // A request's signal stops following the connection once the request is collected.
      return request.signal;
    },
  };
}
