// How HertzBeat treats a real-time rule: it picks rules by their text, and only then evaluates them.

/** `group` is `{ name, isFirst }`. */
export function isSelected({ type, enable, expr }, realtimeType, monitor, group) {
  if (type !== realtimeType || !enable || !expr) return false;
  const all = (pattern) => [...expr.matchAll(pattern)].map((found) => found[1]);
  const [app] = all(/equals\(__app__,"([^"]+)"\)/g);
  const [metrics = group.name] = all(/equals\(__metrics__,"([^"]+)"\)/g);
  const isAvailability = all(/equals\(__available__,"([^"]+)"\)/g).length > 0;
  if (app !== monitor.app || metrics !== group.name || (isAvailability && !group.isFirst)) return false;
  const bound = [...all(/equals\(__instance__,\s*"(\d+)"\)/g), ...all(/contains\(__labels__,\s*"([^"]+)"\)/g)];
  return bound.length === 0 || [String(monitor.id), ...labelPairs(monitor)].some((each) => bound.includes(each));
}

export const labelPairs = ({ labels }) => Object.entries(labels ?? {}).map((pair) => pair.join(":"));

const FUNCTIONS = {
  equals: (left, right) => String(left).toLowerCase() === String(right).toLowerCase(),
  contains: (whole, part) => String(whole).toLowerCase().includes(String(part).toLowerCase()),
  matches: (text, pattern) => new RegExp(`^(?:${pattern})$`).test(text),
  exists: (value) => value !== undefined && value !== null && value !== "",
};

/** The JEXL that a threshold needs is JavaScript, but for `or`. Throws if `expr` is malformed. A missing value matches nothing. */
export function compile(expr) {
  const evaluate = new Function("scope", `with (scope) return (${expr.replaceAll(") or ", ") || ")});`);
  return (values) => {
    const known = Object.entries(values).filter(([, value]) => value !== null);
    try {
      return evaluate({ ...Object.fromEntries(known), ...FUNCTIONS }) === true;
    } catch {
      return false;
    }
  };
}

export const render = (template, values) =>
  template?.replace(/\$\{(\w+)\}/g, (_, name) => values[name] ?? "NullValue") ?? null;

/** Knows only `promql('name{label="value"} or ...') > number`. */
export function readPeriodic(expr) {
  const [, series = "", comparison = "> 0"] = /^promql\('(.*)'\) (.+)$/.exec(expr) ?? [];
  const selectors = [...series.matchAll(/(\w+)\{(.*?)\}/g)].map(([, name, labels]) => [
    ["__name__", name],
    ...[...labels.matchAll(/(\w+)="(.*?)"/g)].map((found) => found.slice(1)),
  ]);
  return {
    selects: (labels) => selectors.some((pairs) => pairs.every(([name, value]) => labels[name] === value)),
    holds: (value) => compile(`value ${comparison}`)({ value }),
  };
}
