// Runs a job inside a Linux box, and ends it whole. Once the job has started it uses only bash's built-ins, so that it
// still works when no process can be made.
const GUARD = `
most=$1 lifeline=$2 note_of_kill=$3 mark=TENAX_JOB=$TENAX_JOB; shift 3
IFS= read -r -d '' input
exec 7>&2 2>/dev/null 8<> <(:)
set -m
nice -n 10 "$@" <<<"$input" 2>&7 7>&- 8>&- &
job=$!
set +m
find_own() {
  own=()
  for dir in /proc/[0-9]*; do
    pid=\${dir#/proc/}; read -r stat <"$dir/stat" || continue
    set -- \${stat##*) }
    [[ $1 == Z || $pid == 1 || $3 == "$own_group" ]] && continue
    [[ $3 == "$job" ]] || { mapfile -d '' variables <"$dir/environ" && [[ " \${variables[*]} " == *" $mark "* ]]; } || continue
    own+=("$pid")
  done
}
kill_own() {
  kill -9 -- "-$job"
  for _ in {1..50}; do find_own; ((\${#own[@]})) || return; kill -9 "\${own[@]}"; done
}
read -r stat </proc/$$/stat; stat=(\${stat##*) }); own_group=\${stat[2]}
trap 'is_stopped=1' USR1
{
  while read -r -t 0.2 -u "$lifeline"; (($? > 128)); do
    all=(/proc/[0-9]*); ((\${#all[@]} >= most)) || continue
    find_own; ((\${#own[@]} >= most)) || continue
    echo "[Stopped: it had $most processes at once, like a fork bomb.]" >&7; break
  done
  kill -USR1 $$; kill_own
} <&0 &
watcher=$!
wait "$job"; code=$?
[[ $is_stopped ]] && { kill_own; exit 137; }
kill -9 "$watcher"; find_own
if ((\${#own[@]})); then
  read -r -t 0.05 -u 8; find_own; left=\${#own[@]}; kill_own
  ((left)) && echo "[Stopped: it left $left processes running. To keep one, use background: true.]" >&7
fi
((code == 137)) && [[ $note_of_kill ]] && echo "$note_of_kill" >&7
exit "$code"`;

interface GuardOptions {
  /** The box's hard limit. A job is stopped at half of it, while the box's other jobs can still fork. */
  processes: number;
  /** The input is followed by a NUL and stays open, and the job is killed when it closes. */
  hasLifeline?: boolean;
  /** What a SIGKILL from outside most likely means. */
  noteOfKill?: string;
}

export function guarded(argv: string[], { processes, hasLifeline, noteOfKill = "" }: GuardOptions): string[] {
  return [
    "bash",
    "-c",
    GUARD,
    "tenax-guard",
    String(Math.floor(processes / 2)),
    hasLifeline ? "0" : "8",
    noteOfKill,
    ...argv,
  ];
}
