// All that is known of a client, which with no session is what its one request says.
import { z } from "zod";
import type { Caller } from "../../core/callers.js";
import { DIRECT_TOOLS, TOOL_SETS } from "../../core/direct-calls.js";
import { Refusal } from "../../core/errors.js";
import { describeIssues } from "../../tasks/requests.js";
import type { TaskService } from "../../tasks/service.js";
import type { Services } from "../../tasks/services.js";
import { originOf } from "../addresses.js";

/** Most clients give a request up after 60 s. */
export const MAX_WAIT_SECONDS = 50;
const DEFAULT_WAIT_SECONDS = 45;
/** An older client fails on a result that links to a resource. */
const FIRST_VERSION_WITH_LINKS = "2025-06-18";

export const workspaceName = z.string().min(1).max(1000);

const querySchema = z.strictObject({
  wait: z.coerce.number().min(0).default(DEFAULT_WAIT_SECONDS),
  workspace: workspaceName.default("default"),
  tools: z
    .string()
    .transform((sets) => sets.split(","))
    .pipe(z.array(z.enum(["all", ...Object.keys(TOOL_SETS)])))
    .default([]),
});

export interface Visit {
  services: Services;
  caller: Caller;
  /** Held to the caller. */
  tasks: TaskService;
  /** The address at which people reach this server. */
  origin: string;
  takesLinks: boolean;
  waitSeconds: number;
  /** Those of Tenax's own tools that it asks for. */
  ownNames: string[];
  /** Where their calls run, unless one names another place. */
  workspace: string;
  /** Fires when the client has gone. */
  signal: AbortSignal;
}

export function visitOf(services: Services, caller: Caller, request: Request): Visit {
  const { searchParams } = new URL(request.url);
  const query = querySchema.safeParse(Object.fromEntries(searchParams));
  if (!query.success) throw new Refusal("invalid", `The address has a fault. ${describeIssues(query.error)}`);
  const { wait, workspace, tools } = query.data;
  return {
    services,
    caller,
    tasks: services.tasks.as(caller),
    origin: originOf(services.home.settings, request.url),
    takesLinks: (request.headers.get("mcp-protocol-version") ?? "") >= FIRST_VERSION_WITH_LINKS,
    waitSeconds: Math.min(wait, MAX_WAIT_SECONDS),
    ownNames: tools.flatMap((set) => TOOL_SETS[set] ?? DIRECT_TOOLS),
    workspace,
    get signal() {
      // A request's signal stops following the connection once the request is collected.
      return request.signal;
    },
  };
}
