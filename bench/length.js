// Whether turn 10,000 costs what turn 100 did: in time, in memory, in storage, and in what a provider can cache.
import { itself } from "./contenders.js";
import { CALLS, RESULT_BYTES } from "./job.js";
import { median, megabytesOf, paceOf } from "./measure.js";

const TURNS = 10_000;
/** Each of the last rounds runs a new task past its turn 100, and then the long one for as many turns. */
const ROUNDS = 5;
const SPAN = 100;

function sharedPrefix(a, b) {
  let [low, high] = [0, Math.min(a.length, b.length)];
  if (a.compare(b, 0, high - 2, 0, high - 2) === 0) return high - 2;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (a.compare(b, 0, middle, 0, middle) === 0) low = middle;
    else high = middle - 1;
  }
  return low;
}

export async function length(tenax) {
  await tenax.start();
  const own = itself(tenax);
  const [sizes, memory, young] = [[], [], []];
  let [sent, repeated, previous] = [0, 0];
  const onSummary = ({ bytes }) => {
    sent += bytes.length;
  };
  const onTurn = async (turn, { bytes }) => {
    sent += bytes.length;
    if (previous) repeated += sharedPrefix(previous, bytes);
    previous = bytes;
    if (turn % (TURNS / 2) === 0) sizes.push(own.storedBytes());
    if (turn < TURNS) memory.push(megabytesOf(tenax.server.child.pid));
    else if ((turn - TURNS) % (SPAN + 1) === 0 && young.length < ROUNDS)
      young.push(paceOf((await own.run({ turns: 1.5 * SPAN, call: CALLS.page }))[0].slice(SPAN / 2)));
  };
  const [stamps] = await own.run({ turns: TURNS + ROUNDS * (SPAN + 1), call: CALLS.page, onTurn, onSummary });
  const old = young.map((_, round) => paceOf(stamps.slice(TURNS + round * (SPAN + 1) + 1).slice(0, SPAN + 1)));
  const [early, late] = [memory.slice(1000, 2000), memory.slice(-1000)].map(median);
  const [start, middle, end] = sizes;
  const ratio = (name, value, atMost) => ({ name, value, unit: "x", atMost });
  return [
    { name: "A turn near 100", value: median(young), unit: "ms" },
    { name: "A turn near 10,000", value: median(old), unit: "ms" },
    ratio("Turn 10,000 against turn 100", median(old.map((pace, round) => pace / young[round])), 1.1),
    { name: "Memory in the second thousand turns", value: early, unit: "MB" },
    ratio("Memory in the tenth thousand against that", late / early, 1.1),
    ratio("Storage against content", (end - start) / (TURNS * RESULT_BYTES), 3),
    ratio("Storage of the second half against the first", (end - middle) / (middle - start), 1.1),
    {
      name: "Request bytes that repeat the previous request's start",
      value: (100 * repeated) / sent,
      unit: "%",
      atLeast: 85,
    },
  ];
}
