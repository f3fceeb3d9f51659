// What an address in a model's text leads to.

/** Nothing unless it is http(s). */
export function webAddress(text = ""): URL | undefined {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/** Models name a file by the path that their commands see, or by one that other products taught them. */
const WORKSPACE_ROOT = /^(sandbox:|file:\/\/)?(\/(.*?\/)??workspace|\/mnt\/data)\/|^sandbox:\/?/;

/** A path as a tool was given it, from the workspace's root. */
export const fromRoot = (path: string): string => path.replace(WORKSPACE_ROOT, "").replace(/^\.\//, "");

/** The path in the workspace, or nothing for an address that leads elsewhere. */
export function workspacePathOf(address: string, folder = ""): string | undefined {
  const path = address.replace(WORKSPACE_ROOT, "/").replace(/[?#].*/s, "");
  if (path === "" || /^([a-z][a-z\d+.-]*:|\/\/)/i.test(path)) return undefined;
  const names = path.startsWith("/") ? [] : folder.split("/").filter(Boolean);
  for (const name of decoded(path).split("/")) {
    if (name === ".." && names.pop() === undefined) return undefined;
    if (!["..", ".", ""].includes(name)) names.push(name);
  }
  return names.join("/") || undefined;
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
