// What a turn costs, against the least that Temporal can do: two empty activities.
import { bareTemporal, langGraph, withRivals } from "./contenders.js";
import { CALLS } from "./job.js";
import { median, paceOf } from "./measure.js";

const TURNS = 60;
const ROUNDS = 5;
const KINDS = { "a read": CALLS.line, "a command": CALLS.command };

export function overhead(tenax) {
  tenax.env.TENAX_SANDBOX = "bubblewrap";
  return withRivals(tenax, [bareTemporal, langGraph], async (own, bare, peer) => {
    const figures = [];
    for (const [kind, call] of Object.entries(KINDS)) {
      const rounds = [];
      for (let round = 0; round <= ROUNDS; round++) {
        const paces = { empty: await bare.order("emptyTurns", TURNS) };
        for (const each of [own, bare, peer]) paces[each.name] = paceOf((await each.run({ turns: TURNS, call }))[0]);
        rounds.push(paces);
      }
      // The first round warms them up.
      const of = (pick) => median(rounds.slice(1).map(pick));
      const against = (other) => of((paces) => paces[own.name] / paces[other]);
      const atMost = call === CALLS.line ? 1.25 : undefined;
      figures.push(
        { name: "Two empty activities", value: of(({ empty }) => empty), unit: "ms" },
        ...[own, bare, peer].map(({ name }) => ({
          name: `A turn with ${kind}: ${name}`,
          value: of((paces) => paces[name]),
          unit: "ms",
        })),
        { name: "Tenax against two empty activities", value: against("empty"), unit: "x", atMost },
        ...[bare, peer].map(({ name }) => ({ name: `Tenax against ${name}`, value: against(name), unit: "x" })),
      );
    }
    return figures;
  });
}
