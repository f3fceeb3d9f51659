// Reads the texts that tools write for the model. Where one has another form, it is shown as the text that it is.

/** The command's own output may have such a line too, so the last one counts. */
export function exitIn(text: string): { output: string; code?: string } {
  const found = [...text.matchAll(/(?:^|\n)\[exit code (-?\d+)\](?=\n|$)/g)].at(-1);
  if (!found) return { output: text };
  return { output: text.slice(0, found.index) + text.slice(found.index + found[0].length), code: found[1] };
}

export interface Hit {
  title: string;
  url: string;
  excerpt?: string;
}

export function hitsIn(text: string): Hit[] {
  return [...text.matchAll(/(?:^|\n\n)\d+\. (.*)\n(.+)(?:\n(.+))?/g)].map(([, title = "", url = "", excerpt]) => ({
    title,
    url,
    excerpt,
  }));
}

export function pageIn(text: string): { title?: string; url?: string; body: string } {
  const [head = "", title, url] = /^(?:Title: (.*)\n)?URL: (.*)\n\n/.exec(text) ?? [];
  return { title, url, body: text.slice(head.length) };
}

export function visitIn(text: string): { title?: string; url?: string } {
  const [, title, url] = /^Page: (.*) <([^<>\s]*)>$/m.exec(text) ?? [];
  return { title, url };
}

export function tableIn(text: string): { columns: string[]; rows: string[][]; notes: string } | undefined {
  const lines = text.split("\n");
  const end = lines.findLastIndex((line) => /^\((first \d+ of )?(more than )?\d+ rows?\b.*\)$/.test(line));
  const [columns, ...rows] = lines.slice(0, Math.max(end, 0)).map(cellsIn);
  if (!columns || rows.some(({ length }) => length !== columns.length)) return undefined;
  return { columns, rows, notes: lines.slice(end).join("\n") };
}

/** A cell with a bar in it is in quotes. */
const cellsIn = (line: string) =>
  [...`${line} | `.matchAll(/("(?:[^"\\]|\\.)*"|.*?) \| /gs)].map(([, cell = ""]) =>
    /^".*\|.*"$/.test(cell) && !cell.includes("\\") ? cell.slice(1, -1) : cell,
  );
