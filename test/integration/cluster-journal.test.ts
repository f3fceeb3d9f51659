import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cluster } from "../support/cluster.js";
import { hasPostgres } from "../support/databases.js";
import { inPieces, ScriptedModel } from "../support/scripted-model.js";
import type { Tenax } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

describe.runIf(hasPostgres())("the journal of a cluster", () => {
  let model: ScriptedModel;
  let cluster: Cluster;
  let server: Tenax;
  let worker: Tenax;
  beforeAll(async () => {
    model = await ScriptedModel.start();
    cluster = await Cluster.start(model);
    [server, worker] = await Promise.all([cluster.server(), cluster.worker()]);
  });
  afterAll(() => Promise.all([cluster?.dispose(), model?.stop()]));

  test("a reply that ends while the database is dead is kept, and its viewer on another machine misses nothing", async () => {
    const [watched, killed] = [gate(), gate()];
    const reply = inPieces(
      watched.opened.then(() => "Before. "),
      killed.opened.then(() => "After."),
    );
    const { id, requests } = await server.submit({ root: [reply] });
    const seen = [];
    const viewing = (async () => {
      for await (const each of server.client.events(id)) seen.push(each);
    })();
    await until("the stream", () => seen.length > 0);
    watched.open();
    await until("live text", () => seen.some(({ event }) => event.type === "delta"));

    await cluster.postgres.kill();
    killed.open();
    await requests[0].closed;
    await worker.server.said(/The database is not available/);
    const refused = await server.fetch("/v1/tasks", { method: "POST", body: JSON.stringify({ prompt: "Hello." }) });
    expect([refused.status, (await refused.json()).detail]).toEqual([503, expect.stringContaining("database")]);
    await cluster.postgres.start();

    await viewing;
    expect(await server.client.get(id)).toMatchObject({ status: "completed", answer: "Before. After." });
    expect(requests).toHaveLength(1);
    const ids = seen.flatMap((each) => each.id ?? []);
    expect(ids).toEqual((await server.events(id)).map((_, index) => index + 1));
    expect((await server.client.list()).tasks.map((task) => task.id)).toEqual([id]);
  });
});
