// Reads a unified diff for showing. What it does not understand is kept as a note, so that no line is lost.

export interface PatchRow {
  kind: "added" | "removed" | "same" | "hunk" | "note";
  text: string;
  before?: number;
  after?: number;
}

export interface PatchFile {
  /** Missing for a file that did not exist. */
  from?: string;
  /** Missing for a file that was deleted. */
  to?: string;
  added: number;
  removed: number;
  rows: PatchRow[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const GIT_NAMES = /^diff --git ("(?:[^"\\]|\\.)*"|.*?) ("?b\/.*)$/;
const SAID_BY_THE_NAMES = /^(index \w+\.\.|Index: |={20}|(new|deleted) file mode 100644|similarity |rename (from|to) )/;
const KINDS: Record<string, PatchRow["kind"]> = { "+": "added", "-": "removed", " ": "same", "": "same" };
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

export function filesIn(patch: string): PatchFile[] {
  const lines = patch.replace(/^\ufeff/, "").split(/^[^\n]*\r\n/.test(patch) ? /\r?\n/ : "\n");
  if (lines.at(-1) === "") lines.pop();
  const files: PatchFile[] = [];
  const begin = (names?: Pick<PatchFile, "from" | "to">) => {
    const file: PatchFile = { ...names, added: 0, removed: 0, rows: [] };
    files.push(file);
    return file;
  };
  let [before, after, oldLeft, newLeft] = [0, 0, 0, 0];
  let awaitsNames = false;
  let isBinary = false;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const git = GIT_NAMES.exec(line);
    if (git) {
      begin({ from: nameIn(git[1]), to: nameIn(git[2]) });
      [awaitsNames, isBinary, oldLeft, newLeft] = [true, false, 0, 0];
      continue;
    }
    // Inside a hunk, `--- x` is a removed line that starts with two dashes.
    const isInHunk = oldLeft > 0 || newLeft > 0;
    if (isBinary || (!isInHunk && SAID_BY_THE_NAMES.test(line))) continue;
    if (!isInHunk && line.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ")) {
      const names = { from: nameIn(line.slice(4)), to: nameIn(lines[++at]?.slice(4)) };
      Object.assign((awaitsNames && files.at(-1)) || begin(), names);
      awaitsNames = false;
      continue;
    }
    const file = files.at(-1) ?? begin();
    const hunk = HUNK.exec(line);
    const kind = isInHunk || /^[+-]/.test(line) ? KINDS[line.charAt(0)] : undefined;
    if (hunk) {
      [before, oldLeft, after, newLeft] = [
        Number(hunk[1]),
        Number(hunk[2] ?? 1),
        Number(hunk[3]),
        Number(hunk[4] ?? 1),
      ];
      if (Math.max(before, after) > 1) file.rows.push({ kind: "hunk", text: line });
    } else if (kind) {
      const row: PatchRow = { kind, text: line.slice(1) };
      if (kind !== "added" && oldLeft-- > 0) row.before = before++;
      if (kind !== "removed" && newLeft-- > 0) row.after = after++;
      if (kind === "added" || kind === "removed") file[kind]++;
      file.rows.push(row);
    } else {
      file.rows.push({ kind: "note", text: line.replace(/^\\ /, "") });
      isBinary = line === "GIT binary patch";
    }
  }
  for (const file of files) dropUsualReturns(file.rows);
  return files;
}

/** Git writes a name with odd characters in quotes, with its bytes in octal. */
function nameIn(given = ""): string | undefined {
  const [name = ""] = given.split("\t");
  const unquoted = /^"(.*)"$/.exec(name)?.[1]?.replace(/(?:\\[0-7]{3})+|\\(.)/g, (whole, char?: string) => {
    if (char) return ESCAPES[char] ?? char;
    return new TextDecoder().decode(Uint8Array.from(whole.slice(1).split("\\"), (byte) => Number.parseInt(byte, 8)));
  });
  return name === "/dev/null" ? undefined : (unquoted ?? name).replace(/^[ab]\//, "");
}

/** Where every line ends in CRLF that is no news. Where only some do, it may be the very change. */
function dropUsualReturns(rows: PatchRow[]): void {
  const ended = rows.filter(
    ({ kind }, at) => kind !== "hunk" && kind !== "note" && !rows[at + 1]?.text.startsWith("No newline"),
  );
  if (ended.every(({ text }) => text.endsWith("\r"))) for (const row of ended) row.text = row.text.slice(0, -1);
}
