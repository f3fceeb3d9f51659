import { z } from "zod";
import type { ToolCall } from "../core/entries.js";
import { isObject, objectOf } from "../core/json.js";
import { clip, oneLine } from "../core/text.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import { coerce, sameAs } from "./coerce.js";
import { mayNeedLoading, type Tool } from "./tool.js";

export interface ValidCall {
  tool: Tool;
  args: unknown;
  /** Arguments that the tool does not have. */
  ignored: string[];
}

export type CheckedCall = ValidCall | { fault: string };

const MAX_NAMED = 40;

/** The tools by name, and the one place where a call is checked. */
export class Toolbox {
  private readonly byName: Map<string, Tool>;

  constructor(readonly tools: Tool[]) {
    this.byName = new Map(tools.map((tool) => [tool.name, tool]));
  }

  named(names: string[]): Tool[] {
    return names.flatMap((name) => this.byName.get(name) ?? []);
  }

  check(call: ToolCall, allowed: string[]): CheckedCall {
    if (call.fault) return { fault: call.fault.text };
    const tool = this.byName.get(call.name);
    if (!tool || !allowed.includes(call.name)) {
      const cause = tool
        ? `${call.name} cannot be used here.`
        : `There is no tool named ${JSON.stringify(clip(call.name, 80))}.`;
      const more = allowed.length > MAX_NAMED ? ", and those that find_tools finds" : "";
      return {
        fault: `${cause} The tools that you can call now are: ${allowed.slice(0, MAX_NAMED).join(", ")}${more}.`,
      };
    }
    const { parameters } = definitionOf(tool);
    // `save_as` is `saveAs`. A server's tool may take names that its schema does not list, so those stay.
    const names =
      tool.group === undefined
        ? Object.keys(objectOf(parameters.properties)).filter((name) => !(name in call.arguments))
        : [];
    const given = Object.fromEntries(
      Object.entries(call.arguments).map(([name, value]) => [sameAs(name, names) ?? name, value]),
    );
    const normalized = tool.normalize?.(given) ?? given;
    const parsed = tool.schema.safeParse(coerce(normalized, parameters), {
      error: (issue) => (issue.input === undefined ? "required" : undefined),
    });
    if (!parsed.success) {
      const faults = parsed.error.issues.slice(0, 10).map((issue) => `${issue.path.join(".")}: ${issue.message}`);
      const help = mayNeedLoading(tool) ? `\nIts parameters: ${clip(JSON.stringify(parameters), 4000)}` : "";
      return {
        fault: `${call.name} was not run, because of its arguments. ${faults.join("; ")}\nCall it again with that put right.${help}`,
      };
    }
    const isKnown = (name: string) =>
      [parameters.properties, parsed.data].some((names) => isObject(names) && Object.hasOwn(names, name));
    // What `normalize` took out was another name for an argument.
    const ignored = Object.keys(given).filter((name) => Object.hasOwn(normalized, name) && !isKnown(name));
    return { tool, args: parsed.data, ignored };
  }
}

/** One short line, which fits Temporal's limit on a summary in any script. */
export function summarize(call: ToolCall, checked: CheckedCall): string {
  return oneLine("tool" in checked ? `${call.name}: ${checked.tool.headline(checked.args)}` : call.name, 90);
}

const definitions = new WeakMap<Tool, ToolDefinition>();

export function definitionOf(tool: Tool): ToolDefinition {
  const { name, description, schema, parameters } = tool;
  const definition = definitions.get(tool) ?? {
    name,
    description,
    parameters: parameters ?? z.toJSONSchema(schema, { io: "input" }),
  };
  definitions.set(tool, definition);
  return definition;
}
