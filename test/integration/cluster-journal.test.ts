import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cluster } from "../support/cluster.js";
import { hasPostgres } from "../support/databases.js";
import { ScriptedModel } from "../support/scripted-model.js";
import type { Tenax } from "../support/tenax.js";

describe.runIf(hasPostgres())("the journal of a cluster", () => {
  let model: ScriptedModel;
  let cluster: Cluster;
  let server: Tenax;
  beforeAll(async () => {
    model = await ScriptedModel.start();
    cluster = await Cluster.start(model);
    [server] = await Promise.all([cluster.server(), cluster.worker()]);
  });
  afterAll(() => Promise.all([cluster?.dispose(), model?.stop()]));

  test("a task that one machine accepts is run by another", async () => {
    const { task } = await server.run({ root: ["Hello."] });
    expect(task).toMatchObject({ status: "completed", answer: "Hello." });
  });
});
