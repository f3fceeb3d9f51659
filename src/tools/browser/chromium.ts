// The browser's programs on this machine: Chromium, found or installed, and a copy of Playwright that a box can read.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { chmod, cp, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Progress } from "../../computer/computer.js";
import { sharedDirOf } from "../../computer/environment.js";
import { installerVariables, isProgram, onPath, runInstaller } from "../../computer/programs.js";
import { SharedWork } from "../../computer/shared-work.js";
import { ignoring, messageOf } from "../../core/errors.js";
import type { Settings } from "../../settings/settings.js";

export const CHROMIUM_NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
];
const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge"].map(
  (name) => `/Applications/${name}.app/Contents/MacOS/${name}`,
);

const manifest = createRequire(import.meta.url).resolve("@playwright/mcp/package.json");
export const PLAYWRIGHT_MCP = dirname(manifest);
const PLAYWRIGHT_CORE = dirname(createRequire(manifest).resolve("playwright-core/package.json"));

/** A snap cannot start inside another sandbox, and cannot read a hidden folder such as Tenax's home. */
function isSnap(path: string): boolean {
  return (
    /\/snap(\/|$)/.test(`${path}/${realpathSync(path)}`) ||
    (statSync(path).size < 10_000 && readFileSync(path, "utf8").includes("/snap/bin/"))
  );
}

export class Chromium {
  private readonly shared: string;
  private readonly folder: string;
  private readonly installing = new SharedWork((news) => this.install(news));

  constructor(private readonly settings: Settings) {
    this.shared = sharedDirOf(settings);
    this.folder = join(settings.cacheDir, "browsers");
  }

  async program(progress: Progress): Promise<string> {
    const { program } = this.settings.browser;
    const named = program && (program.includes("/") ? program : onPath(program));
    if (named && isProgram(named)) return realpathSync(named);
    if (program) throw new Error(`The browser ${program} was not found. The user must correct browser.program.`);
    return (await this.found()) ?? this.installing.join(progress);
  }

  /** The machine's own, or one that was installed earlier. */
  async found(): Promise<string | undefined> {
    const own = [...CHROMIUM_NAMES.flatMap((name) => onPath(name) ?? []), ...MAC_APPS].find(
      (path) => isProgram(path) && !isSnap(path),
    );
    return own ? realpathSync(own) : [await this.installedPath()].find(isProgram);
  }

  /** The folder of Playwright MCP, from the shared folder. */
  async sharedPlaywright(): Promise<string> {
    const folder = `playwright-${JSON.parse(readFileSync(manifest, "utf8")).version}`;
    if (!existsSync(join(this.shared, folder))) {
      const draft = await mkdtemp(join(this.shared, ".draft-"));
      await cp(PLAYWRIGHT_MCP, join(draft, "mcp"), { recursive: true, dereference: true });
      await cp(PLAYWRIGHT_CORE, join(draft, "node_modules/playwright-core"), { recursive: true, dereference: true });
      await chmod(draft, 0o755);
      await rename(draft, join(this.shared, folder)).catch(ignoring("ENOTEMPTY", "EEXIST"));
      await rm(draft, { recursive: true, force: true });
    }
    return `${folder}/mcp`;
  }

  private async installedPath(): Promise<string> {
    const ask = ["-p", "require(process.argv[1]).chromium.executablePath()", PLAYWRIGHT_CORE];
    return (
      await promisify(execFile)(process.execPath, ask, { env: { PLAYWRIGHT_BROWSERS_PATH: this.folder } })
    ).stdout.trim();
  }

  private async install(news: Pick<Progress, "notice" | "onOutput">): Promise<string> {
    const { folder } = this;
    await news.notice(
      "No Chrome, Chromium or Edge was found, so Playwright's Chromium is being installed. That is done once.",
    );
    try {
      await mkdir(folder, { recursive: true });
      const env = {
        ...(await installerVariables(this.settings.network, join(folder, "trust"))),
        PLAYWRIGHT_BROWSERS_PATH: folder,
      };
      await runInstaller(
        process.execPath,
        [join(PLAYWRIGHT_CORE, "cli.js"), "install", "--no-shell", "chromium"],
        env,
        news.onOutput,
      );
    } catch (error) {
      throw new Error(
        `There is no browser, and none could be installed (${messageOf(error)}). The user must install Chromium, or set browser.program.`,
      );
    }
    return this.installedPath();
  }
}
