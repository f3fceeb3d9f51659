import { sha256 } from "../../computer/hash.js";

const MAX_LENGTH = 64;

export interface Origin {
  server: string;
  tool: string;
  /** One of Tenax's own tools for that server, which gives way to the server's. */
  isAdded?: boolean;
}

/**
 * `mcp_SERVER_TOOL` for each, cleaned as OpenManus does. Where several come to one name, each gets a hash of its
 * origin, save one whose name needed no cleaning. So the order of a list never decides which tool a name means.
 */
export function namesOf(origins: Origin[]): string[] {
  const drafts = origins.map((origin) => {
    const whole = `mcp_${origin.server}_${origin.tool}`;
    const name = whole
      .replace(/[^\w-]/g, "_")
      .replace(/_+/g, "_")
      .replace(/_$/, "")
      .slice(0, MAX_LENGTH);
    return { origin, name, isExact: name === whole && !origin.isAdded };
  });
  const claims = new Map<string, { all: number; exact: number }>();
  for (const { name, isExact } of drafts) {
    const { all = 0, exact = 0 } = claims.get(name) ?? {};
    claims.set(name, { all: all + 1, exact: exact + Number(isExact) });
  }
  return drafts.map(({ origin: { server, tool, isAdded }, name, isExact }) => {
    const { all, exact } = claims.get(name) ?? {};
    if (isExact ? exact === 1 : all === 1 && /[a-z\d]/i.test(tool)) return name;
    return `${name.slice(0, MAX_LENGTH - 9)}_${sha256(JSON.stringify([server, tool, isAdded])).slice(0, 8)}`;
  });
}
