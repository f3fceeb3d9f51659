// pandas and matplotlib for the machine's own Python, installed once for all tasks, and only when one needs them.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { basename, delimiter, join } from "node:path";
import { promisify } from "node:util";
import { ignoring, messageOf } from "../core/errors.js";
import type { Settings } from "../settings/settings.js";
import type { Progress } from "./computer.js";
import { sharedDirOf } from "./environment.js";
import { installerVariables, runInstaller } from "./programs.js";
import { SharedWork } from "./shared-work.js";

const RETRY_MS = 10 * 60_000;
const LIBRARIES = ["pandas", "matplotlib", "numpy", "openpyxl"];
const IMPORTED = new RegExp(`\\b(import|from)\\s+(\\w+\\s*,\\s*)*(${LIBRARIES.join("|")})\\b`);
const NOT_FOUND = new RegExp(`No module named '(${LIBRARIES.join("|")})'`);

const FOLDER = `os.path.join(root, "%s-%08x" % (sys.implementation.cache_tag, zlib.crc32(os.fsencode(sys.prefix.rstrip("/")))))`;
// They come last on the path, and only for the Python that they were installed for: a project's own are not hidden.
const HOOK = `import importlib.machinery, os, sys, zlib
here = os.path.dirname(__file__)
root = os.path.dirname(here)
own = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
if own: exec(own.loader.get_code("sitecustomize"), {"__name__": "sitecustomize", "__file__": own.origin})
sys.path.append(${FOLDER})
`;
// Run with -I, because the user's own packages are in a home that a sandbox does not see.
const PROBE = `import importlib.util, os, sys, zlib\nroot = sys.argv[1]\nprint(${FOLDER})\nprint(*[n for n in sys.argv[2:] if not importlib.util.find_spec(n)])`;
const CHINESE_FONTS =
  /^(Noto Sans (CJK )?SC|Source Han Sans (SC|CN)|WenQuanYi (Micro|Zen) Hei|Noto Sans CJK JP|Droid Sans Fallback)$/;

export class PythonLibraries {
  private readonly root: string;
  private readonly installing = new SharedWork((news) => this.install(news));
  private prepared?: Promise<boolean>;
  private isComplete: boolean;
  private failedAt = 0;

  /** A container's image brings its own. */
  constructor(
    private readonly settings: Settings,
    private readonly isInImage: boolean,
  ) {
    this.root = join(sharedDirOf(settings), "python");
    this.isComplete = isInImage;
  }

  /** `shared` is as the box sees it. */
  async variables(shared: string): Promise<Record<string, string>> {
    if (this.isInImage) return {};
    this.prepared ??= this.prepare();
    const { PYTHONPATH, MATPLOTLIBRC = `${shared}/python/hook/matplotlibrc` } = this.settings.sandbox.env;
    const path = [PYTHONPATH ?? [], `${shared}/python/hook`].flat().join(delimiter);
    return (await this.prepared) ? { PYTHONPATH: path, MATPLOTLIBRC } : {};
  }

  /** Installs what is missing, if `text` is code that imports one of them or output that misses one. True if it did. */
  async provideFor(text: string, progress: Progress): Promise<boolean> {
    if (this.isComplete || Date.now() - this.failedAt < RETRY_MS || !(IMPORTED.test(text) || NOT_FOUND.test(text)))
      return false;
    return this.installing.join(progress).catch(async (error) => {
      progress.signal.throwIfAborted();
      this.failedAt = Date.now();
      await progress.notice(`pandas and matplotlib could not be installed: ${messageOf(error)}`);
      return false;
    });
  }

  /** False if the cache cannot be written, which must not stop commands. */
  private async prepare(): Promise<boolean> {
    const hook = join(this.root, "hook");
    const font = await chineseFont();
    const files = { "sitecustomize.py": HOOK, matplotlibrc: font ? `font.family: sans-serif, ${font}\n` : "" };
    try {
      await mkdir(hook, { recursive: true });
      for (const [name, content] of Object.entries(files)) {
        await writeFile(join(hook, `${name}.${process.pid}`), content);
        await rename(join(hook, `${name}.${process.pid}`), join(hook, name));
      }
      return true;
    } catch {
      return false;
    }
  }

  private async install(news: Pick<Progress, "notice" | "onOutput">): Promise<boolean> {
    const { stdout } = await promisify(execFile)("python3", ["-I", "-c", PROBE, this.root, ...LIBRARIES], { cwd: "/" });
    const [folder = "", missing] = stdout.split("\n");
    const isNeeded = Boolean(missing) && !existsSync(folder);
    if (isNeeded) {
      await news.notice(`Installing ${LIBRARIES.join(", ")} for Python. That is done once.`);
      const draft = await mkdtemp(join(this.root, ".draft-"));
      const target = join(draft, basename(folder));
      try {
        // Wheels only, because a build would run a package's code outside the sandbox.
        const args = [
          "-I",
          "-m",
          "pip",
          "install",
          "--only-binary",
          ":all:",
          "--no-warn-conflicts",
          "--disable-pip-version-check",
          "--target",
          target,
          ...LIBRARIES,
        ];
        await runInstaller("python3", args, await installerVariables(this.settings.network, draft), news.onOutput);
        await rename(target, folder).catch(ignoring("ENOTEMPTY", "EEXIST"));
      } finally {
        await rm(draft, { recursive: true, force: true });
      }
    }
    this.isComplete = true;
    return isNeeded;
  }
}

async function chineseFont(): Promise<string | undefined> {
  if (process.platform === "darwin") return "Arial Unicode MS";
  const { stdout = "" } = await promisify(execFile)("fc-list", [":lang=zh", "family"]).catch(() => ({ stdout: "" }));
  return stdout.split(/[,\n]/).find((family) => CHINESE_FONTS.test(family));
}
