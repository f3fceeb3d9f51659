import { setMaxListeners } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Limiter } from "../../src/model/limiter.js";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());
const { signal } = new AbortController();
setMaxListeners(0, signal);

/** Sends `count` requests, each again until it is served, and gives the times at which all tries began. */
async function send(limiter, count, { tokens = 1, used, refuses = () => false } = {}) {
  const starts = [];
  const request = async () => {
    const end = await limiter.enter(tokens, signal);
    const wasThrottled = refuses(performance.now());
    starts.push(performance.now());
    await new Promise((resolve) => setTimeout(resolve, 100));
    end({ wasThrottled, tokens: used });
    if (wasThrottled) await request();
  };
  await Promise.all([...Array.from({ length: count }, request), vi.runAllTimersAsync()]);
  return starts;
}
const busiest = (starts, ms) =>
  Math.max(...starts.map((from) => starts.filter((at) => at >= from && at < from + ms).length));

test("with no rate, nothing waits", async () => {
  expect(busiest(await send(new Limiter({}), 50), 1)).toBe(50);
});

test.each([
  [{ requestsPerMinute: 60 }, {}, 60_000, 60],
  [{ tokensPerMinute: 30_000 }, { tokens: 1000 }, 60_000, 30],
  [{ tokensPerMinute: 30_000 }, { tokens: 500, used: 1000 }, 60_000, 30],
  [{ maxConcurrent: 3 }, {}, 100, 3],
])("%j is kept, and nearly used up", async (rates, requests, ms, most) => {
  const reached = busiest(await send(new Limiter(rates), 200, requests), ms);
  expect(reached).toBeLessThanOrEqual(most);
  expect(reached).toBeGreaterThanOrEqual(most * 0.9);
});

test("a rate that nobody stated is learnt from refusals", async () => {
  const served = [];
  const refuses = (now) => served.filter((at) => at > now - 1000).length >= 5 || !served.push(now);
  const starts = await send(new Limiter({ maxConcurrent: 50 }), 500, { refuses });
  expect(starts.length - 500).toBeLessThan(120);
  // At the provider's own rate it would take 100 s.
  expect(starts.at(-1) - starts[0]).toBeLessThan(135_000);
});

test("a request that is cancelled leaves the line", async () => {
  const limiter = new Limiter({ maxConcurrent: 1 });
  const end = await limiter.enter(1, signal);
  const cancel = new AbortController();
  const [cancelled, next] = [limiter.enter(1, cancel.signal), limiter.enter(1, signal)];
  cancel.abort(new Error("Cancelled"));
  await expect(cancelled).rejects.toThrow("Cancelled");
  end({ wasThrottled: false });
  await expect(next).resolves.toBeTypeOf("function");
});
