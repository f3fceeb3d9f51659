// The agents that Tenax ships and those in the user's folder, as the files now stand.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { AgentProfile } from "../core/agents.js";
import { messageOf } from "../core/errors.js";
import { nameOfProfile, parseProfile } from "./profile-file.js";
import { readText } from "./read-text.js";
import type { Settings } from "./settings.js";

const SHIPPED = fileURLToPath(new URL("../../agents", import.meta.url));

type Loaded = { name: string } & ({ profile: AgentProfile } | { fault: string });

export class Roster {
  constructor(private readonly byName: ReadonlyMap<string, Loaded>) {}

  get profiles(): AgentProfile[] {
    return [...this.byName.values()].flatMap((each) => ("profile" in each ? each.profile : []));
  }

  get faults(): string[] {
    return [...this.byName.values()].flatMap((each) => ("fault" in each ? each.fault : []));
  }

  /** The profile, or why there is none. */
  find(name: string): AgentProfile | string {
    const found = this.byName.get(name);
    if (found) return "profile" in found ? found.profile : `The agent ${name} cannot be used. ${found.fault}`;
    const known = this.profiles.map((profile) => profile.name).join(", ");
    return `There is no agent named ${JSON.stringify(name)}. The agents are: ${known}.`;
  }
}

export class Profiles {
  private shipped?: Loaded[];
  private last?: { stamp: string; roster: Roster };

  constructor(private readonly settings: Pick<Settings, "home" | "models">) {}

  /** Called for every turn, so a file is parsed only when it has changed. */
  read(): Roster {
    const paths = filesIn(this.settings.home.file("agents"));
    const stamp = paths.map((path) => [path, stampOf(path)]).join();
    if (this.last?.stamp === stamp) return this.last.roster;
    this.shipped ??= filesIn(SHIPPED).map((path) => this.load(path));
    // A broken file hides the shipped agent that it was to replace, which may be allowed more.
    const all = [...this.shipped, ...paths.map((path) => this.load(path))];
    this.last = { stamp, roster: new Roster(new Map(all.map((each) => [each.name, each]))) };
    return this.last.roster;
  }

  private load(path: string): Loaded {
    const name = nameOfProfile(path);
    try {
      const text = readText(path, undefined);
      if (text === undefined) return { name, fault: `${path}:1: it is a link to a file that is not there.` };
      return { name, profile: parseProfile(path, text, this.settings.models) };
    } catch (error) {
      return { name, fault: messageOf(error) };
    }
  }
}

function filesIn(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => /^(?!\.|readme\.md$).+\.md$/i.test(name))
    .sort()
    .map((name) => join(folder, name));
}

function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return [ino, size, ctimeMs].join();
  } catch {
    return "";
  }
}
