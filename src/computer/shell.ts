// A shell that seems to stay open: each command is a new bash, which takes over the last one's folder and variables.

export const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

// Bash's own variables are read-only or change by themselves, and TENAX_JOB and the proxy must stay this job's.
const NOT_CARRIED =
  "__tenax_*|BASH*|TENAX_JOB|http_proxy|https_proxy|HTTP_PROXY|HTTPS_PROXY|_|COMP_*|DIRSTACK|EPOCH*|EUID|FUNCNAME|GROUPS|HISTCMD|LINENO|OPTARG|OPTERR|OPTIND|PIPESTATUS|PPID|PWD|RANDOM|SRANDOM|SECONDS|SHELLOPTS|SHLVL|UID";

// One line, so that bash's messages count lines from the command's first. It must work in macOS's bash 3.2.
const SAVE = [
  "__tenax_save() { local __tenax_code=$? __tenax_name; set +eux; unset IFS; {",
  `for __tenax_name in $(compgen -v); do case $__tenax_name in ${NOT_CARRIED}) ;; *) declare -p $__tenax_name;; esac; done;`,
  `unset -f __tenax_save; declare -f; printf 'cd %q\\n' "$PWD"; } >|"$__tenax_state"; return $__tenax_code; } 2>/dev/null;`,
].join(" ");

export interface ShellOptions {
  /** The file that holds the thread's folder and variables, as the command sees it. Without it, a fresh shell. */
  state?: string;
  /** Whether this command's own folder and variables are kept. */
  keep?: boolean;
}

/** The command line that runs the script on its standard input. An argument could hold only 128 KiB. */
export function bashArgv({ state, keep }: ShellOptions): string[] {
  const parts = [
    "IFS= read -r -d '' __tenax_script; exec </dev/null;",
    // Here and not in the environment, where the job's wrapper would run such a program outside the box.
    "PATH=$PATH:$HOME/.local/bin;",
    'command -v python >/dev/null || python() { python3 "$@"; };',
    state && `__tenax_state=${quote(state)}; . "$__tenax_state" 2>/dev/null;`,
    keep && `${SAVE} trap __tenax_save EXIT;`,
    'eval "$__tenax_script"',
  ];
  return ["bash", "-c", parts.filter(Boolean).join(" "), "bash"];
}
