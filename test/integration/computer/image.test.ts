// A task that names its own image.
import { describe, expect, test } from "vitest";
import { engine, envFor } from "../../support/computers.js";
import { BASE_IMAGE } from "../../support/docker.js";
import { sharedTenax } from "../../support/fixtures.js";
import { apply, contents, repository } from "../../support/repositories.js";
import { bash } from "../../support/scripted-model.js";

describe.runIf(engine)("a task's image", () => {
  const tenax = sharedTenax({ env: envFor("docker") });
  const report = "if command -v python3 >/dev/null; then echo usual; else echo bare; fi";

  test("holds for its set-up, its commands and its check, and for no other task", async () => {
    const repo = repository({ seen: "" });
    const { id, task } = await tenax.run(
      { root: [bash(`echo $AT_SET_UP $(${report}) > seen`), "Done."] },
      { repo, image: BASE_IMAGE, setup: `export AT_SET_UP=$(${report})`, check: `test $AT_SET_UP = $(${report})` },
    );
    expect(task).toMatchObject({ status: "completed", verifiedBy: "check" });
    apply(repo, await tenax.client.diff(id));
    expect(contents(repo)).toEqual({ seen: "bare bare\n" });

    const other = await tenax.run({ root: [bash(`git status --short; ${report}`), "Done."] }, { repo });
    expect(other.of("root")[1].last).toBe(" M seen\nusual\n[exit code 0]");
  });

  test("that cannot be pulled blocks the task before a model is asked", async () => {
    const { task, requests } = await tenax.run({ root: ["Done."] }, { image: "127.0.0.1:9/missing" });
    expect(task).toMatchObject({ status: "blocked", reason: expect.stringContaining("could not be pulled") });
    expect(requests).toEqual([]);
  });
});
