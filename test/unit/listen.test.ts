import { expect, test } from "vitest";
import { listen } from "../../src/server/listen.js";

test("a change that is under way is answered before the server closes, and a read is not waited for", async () => {
  const listener = await listen("127.0.0.1", 0);
  const answer = {};
  listener.open(({ method }) => new Promise((resolve) => Object.assign(answer, { [method]: resolve })));
  const [change, read] = ["POST", "GET"].map((method) =>
    fetch(listener.url, { method }).then(
      (response) => response.text(),
      () => "cut off",
    ),
  );
  await expect.poll(() => Object.keys(answer).length, { timeout: 30_000 }).toBe(2);
  const closed = listener.finishChanges().then(() => listener.close());
  setImmediate(() => answer.POST(new Response("done")));
  await closed;
  expect([await change, await read]).toEqual(["done", "cut off"]);
});
