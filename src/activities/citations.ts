// For a profile that may cite only what it has read.
import { citedIn, notOpened } from "../core/citations.js";
import { type Claim, ofKind, type TurnRef } from "../core/entries.js";
import { filesClaimedIn } from "../core/named-files.js";
import { clip } from "../core/text.js";
import type { Dependencies } from "./dependencies.js";

const MAX_REPORT_BYTES = 2 * 1024 * 1024;
const MAX_NAMED = 10;

/** What is wrong with the citations in the answer, and in the reports that the thread wrote or names. */
export async function faultOfCitations(
  { journal, machine }: Dependencies,
  ref: TurnRef,
  { answer = "", files = [], output }: Claim,
): Promise<string | undefined> {
  const { workspace } = machine(ref.taskId);
  const written = ofKind(await journal.entries(ref), "reply")
    .flatMap(({ body }) => body.calls)
    .filter((call) => call.name === "str_replace_editor" && call.arguments.command === "create")
    .map((call) => String(call.arguments.path));
  const texts: [place: string, text: string][] = [["The answer", `${answer}\n${JSON.stringify(output) ?? ""}`]];
  for (const path of new Set([...files, ...filesClaimedIn(answer), ...written])) {
    // A page that was saved has links of its own.
    if (!written.includes(path) && !/\.(md|markdown|txt)$/i.test(path)) continue;
    texts.push([path, await workspace.read(path, MAX_REPORT_BYTES).then(String, () => "")]);
  }
  const opened = await journal.openedPages(ref.taskId);
  const faults = texts.flatMap(([place, text]) => {
    const unread = notOpened(citedIn(text), opened).slice(0, MAX_NAMED);
    if (unread.length === 0) return [];
    return `${place} cites pages that were not opened: ${unread.map((address) => clip(address, 200)).join(" , ")}`;
  });
  if (faults.length === 0) return undefined;
  return `${faults.join("\n")}\nA search result is not an opened page. Read each with web_fetch and check that it says what you cite it for, or take it out, with what rests on it. An address that is data, and no source, goes in backticks.`;
}
