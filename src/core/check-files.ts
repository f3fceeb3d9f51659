// Which changed files have a say in whether a check passes. It goes by names, and by what the check's scripts name.
import { objectOf, textOf, tryParseJson } from "./json.js";

/** A file's text, if it is there and is not large. */
export type ReadText = (path: string) => Promise<string | undefined>;

const MAX_SCRIPTS = 100;

const TESTS = [
  /(^|\/)(tests?|specs?|e2e|testdata|__(tests|snapshots|mocks)__)\//i,
  /(^|[/._-])(tests?|spec)\.[^/]+$|(^|\/)test[_-][^/]+$|[a-z](Tests?|Spec)\.\w+$|\.(snap|bats|feature)$/,
];
const TEST_SETTINGS =
  /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc|phpunit\.xml[^/]*|\.rspec|\.(mocha|nyc|c8)rc[^/]*|(jest|vitest|playwright|cypress|karma|ava)\.(config|conf|setup|workspace)\.[^/]+)$/;

/** Programs, and the files that tell them what to do. */
const SETTINGS_OF: [program: RegExp, files: RegExp][] = [
  [/^g?make$/, /^(GNUm|M|m)akefile$|\.mk$/],
  [/^just$/, /^\.?justfile$/i],
  [/^(npm|npx|pnpm|yarn)$/, /^\.(npm|yarn)rc/],
  [/^(python[\d.]*|pytest|tox|nox|uv|poetry|ruff|mypy)$/, /^(pyproject\.toml|setup\.cfg|tox\.ini|noxfile\.py)$/],
  [/^(ruff|mypy|flake8)$/, /^\.?(ruff\.toml|mypy\.ini|flake8)$/],
  [/^vitest$/, /^vite\.config\./],
  [/^tsc$/, /^tsconfig.*\.json$/],
  [/^(eslint|biome)$/, /^(\.eslint|eslint\.config\.|biome\.json)/],
  [/^cargo$/, /^Cargo\.toml$/],
  [/^(mvnw?|gradlew?)$/, /^pom\.xml$|\.gradle(\.kts)?$/],
  [/^(cmake|ctest)$/, /^CMakeLists\.txt$/],
  [/^rake$/, /^Rakefile$/],
];
const PACKAGE_RUNNERS = /^(npm|npx|pnpm|yarn|bun|--run)$/;
const PACKAGE_KEYS = ["scripts", "jest", "mocha", "ava", "c8", "nyc"];

const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);
const wordsOf = (script: string) => [
  // Both ways, because quotes may hold one name with spaces, or a whole command.
  ...[...script.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map(([, double, single]) => double ?? single ?? ""),
  ...script.split(/[\s"'`;&|()<>=,]+/),
];
/** Without what a script may put before a path: `./`, `/workspace/` or a variable. */
const pathIn = (word: string) => word.replace(/^@?(\/workspace\/|\$[^/]*\/|\/)?(\.\.?\/)*/, "").replace(/::.*/, "");

export async function checkFilesAmong(
  changed: string[],
  check: string,
  read: { before: ReadText; after: ReadText },
): Promise<string[]> {
  const words = await wordsReachedBy(check, read.before);
  const uses = (program: RegExp) => [...words].some((word) => program.test(nameOf(word)));
  const settings = SETTINGS_OF.filter(([program]) => uses(program)).map(([, files]) => files);
  const runsPackage = uses(PACKAGE_RUNNERS) || uses(/^(jest|mocha|ava)$/);
  const decidingPart = (text = "") => JSON.stringify(PACKAGE_KEYS.map((key) => objectOf(tryParseJson(text))[key]));
  // A script may be named from another folder, after a `cd`, or as a Python module.
  const isNamed = (path: string) =>
    path.split("/").some((_, index, parts) => words.has(parts.slice(index).join("/"))) ||
    (path.endsWith(".py") && words.has("-m") && words.has(path.slice(0, -3).replaceAll("/", ".")));

  const found: string[] = [];
  for (const path of changed) {
    const decides =
      isNamed(path) ||
      [...TESTS, TEST_SETTINGS].some((pattern) => pattern.test(path)) ||
      settings.some((files) => files.test(nameOf(path))) ||
      (runsPackage &&
        nameOf(path) === "package.json" &&
        decidingPart(await read.before(path)) !== decidingPart(await read.after(path)));
    if (decides) found.push(path);
  }
  return found;
}

/** The words of the command, and of the package scripts, shell scripts and recipes that it leads to. */
async function wordsReachedBy(check: string, read: ReadText): Promise<Set<string>> {
  const scripts = objectOf(objectOf(tryParseJson((await read("package.json")) ?? "")).scripts);
  const words = new Set<string>();
  const add = (more: string[]) => {
    for (const word of more) if (pathIn(word)) words.add(pathIn(word));
  };
  add(wordsOf(check));
  let hasRunner = false;
  let opened = 0;
  // A set's loop also visits what is added on the way.
  for (const word of words) {
    hasRunner ||= PACKAGE_RUNNERS.test(word);
    if (hasRunner) add(["pre", "", "post"].flatMap((when) => wordsOf(textOf(scripts[when + word]))));
    const isMake = /^g?make$/.test(word);
    const text = opened < MAX_SCRIPTS ? await read(isMake ? "Makefile" : word) : undefined;
    if (text === undefined) continue;
    opened++;
    // A Makefile also names every source file, which is what the task is meant to change.
    if (isMake) add(wordsOf(text.match(/^\t.*/gm)?.join("\n") ?? "").filter((each) => /^[^.]*$|\.sh$/.test(each)));
    else if (word.endsWith(".sh") || /^#!.*sh\b/.test(text)) add(wordsOf(text.replace(/^[ \t]*#.*/gm, "")));
  }
  return words;
}
