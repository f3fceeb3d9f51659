// What all the tools share: the choice of a server, and for a write, that just what was approved is done, once.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { sha256 } from "../../computer/hash.js";
import { callKey } from "../../core/entries.js";
import { ignoring, messageOf, Refusal } from "../../core/errors.js";
import { objectOf, textOf } from "../../core/json.js";
import { withoutEmpty } from "../../tools/data/jobs.js";
import { defineTool, type Observation, type Tool, type ToolContext } from "../../tools/tool.js";
import type { Connections } from "../connection.js";
import { Api } from "./api.js";

interface Common<Args> extends Pick<Tool<Args>, "name" | "description" | "headline" | "normalize"> {
  schema: z.ZodObject & z.ZodType<Args>;
}

/** What is there already, with what a crash may have left undone; or else what would change, and the way to do it. */
export type Change = { done: string; finish?(): Promise<void> } | { text: string; apply(): Promise<string> };

export const labelsArgument = z.record(z.string().min(1).max(100), z.string().max(200)).optional();

function common<Args>(servers: Connections, { name, description, headline, schema, normalize }: Common<Args>) {
  const names = servers.all.map(({ server }) => server.name);
  const server = names.length > 1 ? { server: z.enum(names) } : {};
  return {
    name,
    description,
    headline,
    schema: schema.extend(server) as z.ZodType as z.ZodType<Args>,
    normalize: ({ app, ...args }: Record<string, unknown>) => {
      const given = withoutEmpty({ ...args, type: args.type ?? app });
      return normalize?.(given) ?? given;
    },
  };
}

const apiFor = (servers: Connections, args: unknown, signal: AbortSignal) =>
  new Api(servers.pick(textOf(objectOf(args).server)), signal, servers.all.length > 1);

export function reading<Args>(
  tool: Common<Args> & { read(api: Api, args: Args, context: ToolContext): Promise<Observation> },
): (servers: Connections) => Tool {
  return (servers) =>
    defineTool({
      ...common(servers, tool),
      replay: "safe",
      effect: () => "read",
      run: async (args, context) => tool.read(apiFor(servers, args, context.signal), args, context),
    });
}

export function writing<Args>(
  servers: Connections,
  tool: Common<Args> & { plan(api: Api, args: Args): Promise<Change> },
) {
  const approvedFile = ({ machine, call }: Pick<ToolContext, "machine" | "call">) =>
    join(machine.dirs.root, `proposed-${sha256(callKey(call)).slice(0, 16)}`);
  return defineTool({
    ...common(servers, tool),
    isDestructive: true,
    replay: "attach",
    effect: () => "remote",
    async preview(args, context) {
      const change = await tool.plan(apiFor(servers, args, context.signal), args);
      if ("done" in change) return { text: `Nothing was changed. ${change.done}` };
      await writeFile(approvedFile(context), sha256(change.text));
      return { details: change.text };
    },
    async run(args, context) {
      const change = await tool
        .plan(apiFor(servers, args, context.signal), args)
        .catch((error) => Promise.reject(context.isRepeat ? inDoubt(error) : error));
      if ("done" in change) {
        if (context.isRepeat) await change.finish?.();
        return { text: `${context.isRepeat ? "Done." : "Nothing was changed."} ${change.done}` };
      }
      // An approval may wait for days, while others edit the rule, or a name comes to mean another monitor.
      const approved = await readFile(approvedFile(context), "utf8").catch(ignoring("ENOENT"));
      if (approved && approved !== sha256(change.text))
        throw new Refusal(
          "conflict",
          "HertzBeat has changed since this was put up for approval, so nothing was written. Call again for a new approval.",
        );
      const text = await change
        .apply()
        .catch((error) => Promise.reject(error instanceof Refusal ? error : inDoubt(error)));
      return { text };
    },
  });
}

const inDoubt = (error: unknown) =>
  new Error(`${messageOf(error)}\nThe change may have been stored. The same call finds out, and never makes it twice.`);
