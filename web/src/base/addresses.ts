// What an address in a model's text leads to.

export const isWebAddress = (address: string): boolean => /^https?:\/\//i.test(address);

/** Models name a file by the path that their commands see, or by one that other products taught them. */
const WORKSPACE_ROOT = /^(sandbox:|file:\/\/)?(\/(.*\/)?workspace|\/mnt\/data)\/|^sandbox:\/?/;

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
