// The agents that Tenax ships and those in the user's folder, as the files now stand.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type AgentProfile, mayDelegateTo } from "../core/agents.js";
import { messageOf } from "../core/errors.js";
import { type OpsKind, opsKindsIn } from "../core/ops.js";
import { nameOfProfile, type OwnToolNames, parseProfile } from "./profile-file.js";
import { readText } from "./read-text.js";
import type { Settings } from "./settings.js";
import { stampOf, statOf } from "./stamps.js";

const SHIPPED = fileURLToPath(new URL("../../agents", import.meta.url));
const MAX_DEPTH = 2;

type Loaded = { name: string } & ({ profile: AgentProfile } | { fault: string });

export class Roster {
  private readonly offers = new WeakMap<AgentProfile, AgentProfile[]>();

  constructor(
    private readonly byName: ReadonlyMap<string, Loaded>,
    private readonly configured: OpsKind[],
  ) {}

  get profiles(): AgentProfile[] {
    return [...this.byName.values()].flatMap((each) => ("profile" in each ? each.profile : []));
  }

  get faults(): string[] {
    const strangers = this.profiles.flatMap(({ file, agents }) =>
      agents
        .filter((name) => !name.includes("*") && !this.byName.has(name))
        .map((name) => `${file}: agents: there is no agent named ${JSON.stringify(name)}.`),
    );
    return [...[...this.byName.values()].flatMap((each) => ("fault" in each ? each.fault : [])), ...strangers];
  }

  /** Those that a planner is told of. One whose on-call tools have no server is of no use, unless it is asked for by name. */
  offeredTo(planner: AgentProfile): AgentProfile[] {
    const isOfUse = ({ name, tools }: AgentProfile) => {
      const kinds = opsKindsIn(tools);
      return (
        kinds.length === 0 || kinds.some((kind) => this.configured.includes(kind)) || planner.agents.includes(name)
      );
    };
    const offered =
      this.offers.get(planner) ??
      this.profiles.filter((each) => each.name !== planner.name && mayDelegateTo(planner, each.name) && isOfUse(each));
    this.offers.set(planner, offered);
    return offered;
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
  private ownTools: OwnToolNames;
  private shipped?: Loaded[];
  private last?: { stamp: string; roster: Roster };

  constructor(private readonly settings: Pick<Settings, "home" | "models" | "opsServers" | "tools">) {
    this.ownTools = settings.tools.length > 0 ? "unknown" : [];
  }

  /** Takes the names of the user's own tools, which only a process that has loaded them knows. */
  admit(ownTools: string[]): void {
    this.ownTools = ownTools;
    this.shipped = undefined;
    this.last = undefined;
  }

  /** Called for every turn, so a file is parsed only when it has changed. */
  read(): Roster {
    const paths = filesIn(this.settings.home.file("agents"));
    // A profile may name a model, and the models may change.
    const models = this.settings.models.map(({ id, name }) => [id, name]);
    const stamp = [models, paths.map((path) => [path, stampOf(statOf(path))])].join();
    if (this.last?.stamp === stamp) return this.last.roster;
    this.shipped ??= filesIn(SHIPPED).map((path) => this.load(path, true));
    // A broken file hides the shipped agent that it was to replace, which may be allowed more.
    const all = [...this.shipped, ...paths.map((path) => this.load(path))];
    const configured = this.settings.opsServers.map(({ kind }) => kind);
    this.last = { stamp, roster: new Roster(new Map(all.map((each) => [each.name, each])), configured) };
    return this.last.roster;
  }

  private load(path: string, isShipped = false): Loaded {
    const name = nameOfProfile(path);
    try {
      const text = readText(path, undefined);
      if (text === undefined) return { name, fault: `${path}:1: it is a link to a file that is not there.` };
      return { name, profile: parseProfile(path, text, this.settings.models, this.ownTools, isShipped) };
    } catch (error) {
      return { name, fault: messageOf(error) };
    }
  }
}

/** Deeper ones first, so that of two with one name the nearer wins. */
function filesIn(folder: string, depth = 0): string[] {
  if (depth > MAX_DEPTH || !isFolder(folder)) return [];
  const names = readdirSync(folder).filter((name) => !/^(\.|readme\.md$|node_modules$)/i.test(name));
  const paths = names.sort().map((name) => join(folder, name));
  const isProfile = (path: string) => /\.md$/i.test(path);
  return [
    ...paths.filter((path) => !isProfile(path)).flatMap((path) => filesIn(path, depth + 1)),
    ...paths.filter(isProfile),
  ];
}

const isFolder = (path: string) => statOf(path)?.isDirectory();
