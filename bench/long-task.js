// One task of 1,000 turns with results of 4 KB, done by each contender.
import { bareTemporal, langGraph, withRivals } from "./contenders.js";
import { CALLS } from "./job.js";
import { secondsOf } from "./measure.js";

const TURNS = 1000;
const WARM_UP_TURNS = 100;
const trimmed = (tenax) => langGraph(tenax, { isTrimmed: true });

export const longTask = (tenax) =>
  withRivals(tenax, [langGraph, trimmed, bareTemporal], async (...contenders) => {
    const results = [];
    for (const { name, run, storedBytes } of contenders) {
      await run({ turns: WARM_UP_TURNS, call: CALLS.page });
      const before = storedBytes();
      const seconds = await secondsOf(() => run({ turns: TURNS, call: CALLS.page }));
      results.push({ name, seconds, megabytes: (storedBytes() - before) / 1e6 });
    }
    const [own, peer, ...others] = results;
    const against = ({ name, seconds, megabytes }, [time, storage] = []) => [
      { name: `Time against ${name}`, value: own.seconds / seconds, unit: "x", atMost: time },
      { name: `Storage against ${name}`, value: (100 * own.megabytes) / megabytes, unit: "%", atMost: storage },
    ];
    return [
      ...results.flatMap(({ name, seconds, megabytes }) => [
        { name: `Time of 1,000 turns: ${name}`, value: seconds, unit: "s" },
        { name: `Storage of 1,000 turns: ${name}`, value: megabytes, unit: "MB" },
      ]),
      ...against(peer, [0.5, 1]),
      ...others.flatMap((other) => against(other)),
    ];
  });
