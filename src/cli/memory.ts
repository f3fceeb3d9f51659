// `tenax memory` and `tenax mark`.
import { Refusal } from "../core/errors.js";
import type { Memory, MemoryQuery, NewMemory } from "../core/memory.js";
import type { Settings } from "../settings/settings.js";
import { textOrStdin } from "./inputs.js";
import { outputColors as colors, print, printable, printJson, say } from "./terminal.js";
import { withClient } from "./verbs.js";

interface Output {
  json?: boolean;
}

type Details = Output & Omit<NewMemory, "text">;

const ORIGINS: Record<Memory["origin"], string> = {
  remembered: "remembered by",
  recovery: "a lesson from the recovery of",
  correction: "a person's correction of",
  person: "written by a person",
};

export function list(settings: Settings, { json, proposed, ...query }: Output & MemoryQuery & { proposed?: boolean }) {
  return withClient(settings, async (client) => {
    const page = await client.memories.list(proposed ? { ...query, accepted: false } : query);
    if (json) return printJson(page);
    if (page.memories.length === 0) return say("No memories.");
    print(page.memories.map(describeMemory).join("\n\n"));
    if (page.next) say("There are more: raise --limit.");
    if (page.memories.some(({ accepted }) => !accepted)) say(`\n${howToAccept("ID")}`);
  });
}

export function show(settings: Settings, id: string, options: Output): Promise<number> {
  return withClient(settings, async (client) => present(await client.memories.get(id), options));
}

export async function add(settings: Settings, given: string, { json, about, always }: Details): Promise<number> {
  const text = await textOrStdin(given);
  return withClient(settings, async (client) => {
    const memory = await client.memories.add({ text, about: about?.filter(Boolean), always });
    if (json) printJson(memory);
    else print(memory.id);
    say(describeReach(memory));
  });
}

export async function edit(
  settings: Settings,
  id: string,
  given: string | undefined,
  options: Details & { team?: true },
) {
  const changes = {
    text: given && (await textOrStdin(given)),
    about: options.about?.filter(Boolean),
    always: options.always,
    team: options.team,
  };
  if (Object.values(changes).every((value) => value === undefined))
    throw new Refusal("invalid", "Give the new text, --about, --always, --no-always or --team.");
  return withClient(settings, async (client) => present(await client.memories.edit(id, changes), options));
}

export function accept(settings: Settings, ids: string[], { json, always }: Details): Promise<number> {
  return withClient(settings, async (client) => {
    // A slip in one id accepts nothing.
    for (const id of ids) await client.memories.get(id);
    const memories: Memory[] = [];
    for (const id of new Set(ids)) memories.push(await client.memories.edit(id, { accepted: true, always }));
    if (json) printJson({ memories });
    else print(memories.map(describeMemory).join("\n\n"));
  });
}

export function remove(settings: Settings, ids: string[]): Promise<number> {
  return withClient(settings, async (client) => {
    for (const id of ids) await client.memories.get(id);
    for (const id of new Set(ids)) {
      await client.memories.remove(id);
      say(`Deleted ${id}.`);
    }
  });
}

export async function mark(settings: Settings, id: string, right: boolean, given: string, { json }: Output) {
  const note = await textOrStdin(given);
  return withClient(settings, async (client) => {
    const task = await client.mark(id, { right, note });
    if (json) printJson(task);
    else print(`${id} marked ${right ? colors.green("right") : colors.red("wrong")}`);
    if (task.labels.evaluation)
      say(
        "This task is a trial, and a mark changes neither its grade nor the pass rate. Correct its case's `expect`, and run it again.",
      );
    if (json || right || !task.mark?.note) return;
    const [lesson] = (await client.memories.list({ task: id, accepted: false, limit: 1 })).memories;
    if (lesson && lesson.createdAt >= task.mark.at) say(`Your note proposes a lesson. ${howToAccept(lesson.id)}`);
  });
}

function present(memory: Memory, { json }: Output): void {
  if (json) printJson(memory);
  else print(describeMemory(memory));
  if (!json) say(memory.accepted ? describeReach(memory) : howToAccept(memory.id));
}

const howToAccept = (id: string) => `Tasks follow a proposal only after \`tenax memory accept ${id}\`.`;

function describeReach({ always, about, owner }: Memory): string {
  const task = owner ? `task of ${printable(owner)}` : "task";
  if (always) return `It is put before every ${task}.`;
  const names = about.length > 0 ? `names ${printable(about.join(" or "))}, or ` : "";
  return `It is put before each ${task} whose request ${names}shares its words. For every task, use --always.`;
}

/** Always whole, and indented: a person must see all of what they accept, and which words are the memory's own. */
function describeMemory({ id, text, about, owner, origin, sourceTask, accepted, always, createdAt }: Memory): string {
  const state = accepted ? colors.green(always ? "always" : "accepted") : colors.yellow("proposed");
  const source = `${createdAt.slice(0, 10)}, ${ORIGINS[origin]}${sourceTask ? ` task ${sourceTask}` : ""}${owner ? `, only for ${printable(owner)}` : ""}`;
  const lines = [
    ...printable(text).split("\n"),
    ...(about.length > 0 ? [colors.dim(`About: ${printable(about.join(", "))}`)] : []),
  ];
  return [`${colors.bold(id)}  ${state}  ${colors.dim(source)}`, ...lines].join("\n  ");
}
