// Submits a task with a file, shows its events, answers its question and downloads the result:
//   node examples/library/client.js
// It needs no key, because it starts a Tenax on a scripted model. For your own, give the client its url and token.
import { TenaxClient } from "tenax/client";
import { ask, bash, startTestTenax } from "tenax/testing";

const tenax = await startTestTenax();
tenax.model.when("Total the sales", [
  ask("Which region?"),
  ({ last }) => bash(`awk -F, '$1 == "${last}" { sum += $2 } END { print sum }' sales.csv > total.txt`),
  "The total is in total.txt.",
]);

try {
  const client = new TenaxClient({ url: tenax.url, token: tenax.token });
  const { id } = await client.create({
    prompt: "Total the sales of one region.",
    files: [{ path: "sales.csv", content: "north,12\nsouth,5\nnorth,30\n" }],
  });

  for await (const { event } of client.follow(id)) {
    if (event.type === "tool_call") console.log(`> ${event.data.summary}`);
    if (event.type === "pending") await client.answer(id, event.data.id, "north");
  }

  const { status, answer } = await client.get(id);
  console.log(`${status}: ${answer}`);
  console.log(await (await client.download(id, "total.txt")).text());
} finally {
  await tenax.stop();
}
