import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Unavailable, Unconfirmed } from "../../src/core/errors.js";
import { loadSettings } from "../../src/settings/settings.js";
import { checkDatabase } from "../../src/setup/check-database.js";
import { lock } from "../../src/store/dialect.js";
import { streamEvents } from "../../src/tasks/event-stream.js";
import { closeHome, openHome } from "../../src/tasks/open-home.js";
import { hasPostgres, PASSWORD, startPostgres } from "../support/databases.js";
import { faultyLink } from "../support/faulty-link.js";
import { journalOpener, SPEC } from "../support/journals.js";
import { describeStore } from "../support/store-suite.js";
import { settingsOf } from "../support/tool-calls.js";
import { gate, until } from "../support/wait.js";

const COMMIT = "commit\0";
const post = (journal, text) => journal.change("t", (change) => change.post("message", text));
const messagesIn = async (journal) => (await journal.messagesAfter("t", 0)).map(({ text }) => text);
const write = (journal, text) => journal.broadcast("t", { data: { id: "root-1", attempt: "1", kind: "text", text } });
const liveIn = (journal) => journal.liveText("t")[0]?.data.text;
const reply = (journal, text) =>
  journal.change("t", (change) => change.emit({ type: "message", data: { role: "assistant", text } }));

/** What a viewer on this journal is sent from now on. */
function view(journal, after = 0) {
  const left = new AbortController();
  const seen = { ids: [], text: "" };
  const viewing = (async () => {
    for await (const batch of streamEvents(journal, "t", { after, signal: left.signal, isOnScreen: true })) {
      for (const { id, event } of batch) {
        if (id) seen.ids.push(id);
        else seen.text += event.data.text;
      }
    }
  })();
  onTestFinished(() => {
    left.abort();
    return viewing;
  });
  return seen;
}

describe.runIf(hasPostgres())("PostgreSQL", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.stop());

  /** Two journals with the task "t". `far` reaches it over `link`. */
  async function pair() {
    const url = await postgres.newDatabase();
    const [link, warnings] = [await faultyLink(url), []];
    const open = journalOpener(url, { warn: (line) => warnings.push(line) });
    const [near, far] = [await open(), await open(link.url)];
    await near.create("t", SPEC);
    return { near, far, link, open, warnings };
  }

  describeStore("the store", () => postgres.newDatabase());

  describe("starting", () => {
    test("many that start at once on an empty database get one journal", async () => {
      const open = journalOpener(await postgres.newDatabase());
      const journals = await Promise.all(Array.from({ length: 8 }, () => open()));
      expect(new Set(journals.map(({ id }) => id)).size).toBe(1);
    });

    test("each fault of the URL or the database is named, without the password", async () => {
      const url = await postgres.newDatabase();
      const down = Object.assign(await faultyLink(url), { isDown: true });
      const faults = [
        ["mysql://a:secret-word@127.0.0.1/b", /must be a URL such as postgres:/],
        ["postgres://a:12/secret-word@127.0.0.1/b", /write # as %23/],
        [url.replace(encodeURIComponent(PASSWORD), "secret-word"), /Correct the user and the password/],
        [url.replace(`:${encodeURIComponent(PASSWORD)}`, ""), /Add the password/],
        [`${url}?sslmode=verify-full`, /Correct sslmode/],
        [`${url}_none`, /does not exist\)\. Create the database/],
        [down.url, /^Cannot use PostgreSQL at 127\.0\.0\.1:\d+\/tenax_\d+ .* Start it/],
        [await postgres.newDatabase("ENCODING 'LATIN1'"), /its encoding is LATIN1/],
        [url.replace(/tenax_\d+$/, "template1"), /owner of the database/],
      ];
      for (const [TENAX_DATABASE_URL, words] of faults) {
        const start = async () => openHome(settingsOf("", { TENAX_DATABASE_URL }), "file");
        const { name, message } = await start().catch((error) => error);
        expect([name, message]).toEqual(["SetupError", expect.stringMatching(words)]);
        expect(message).not.toMatch(/secret-word|word-5e1c/);
      }
      expect(await checkDatabase(url)).toEqual([
        ["ok", expect.stringMatching(/^PostgreSQL \d+\S* at 127/)],
        ["warning", expect.stringContaining("fsync is off")],
      ]);
    });

    test("a home with work of its own is sent to `tenax move`, and an unused one is not", async () => {
      const alone = settingsOf();
      const shared = loadSettings({ ...alone.environment, TENAX_DATABASE_URL: await postgres.newDatabase() });
      const single = await openHome(alone, "file");
      const cluster = await openHome(shared, "file");
      expect(cluster.journal.redact(shared.databaseUrl)).toContain("tenax:[redacted]@");
      await single.journal.create("t", SPEC);
      await Promise.all([single, cluster].map(closeHome));
      await expect(openHome(shared, "file")).rejects.toThrow("Run `tenax move`");
    });
  });

  describe("viewers on another machine", () => {
    test("get live text of any size whole and masked, also when they come in the middle", async () => {
      const { near, far, link, open } = await pair();
      let sent = "";
      link.judge = (text) => {
        sent += text;
      };
      const early = view(near);
      const long = '汉😀"\\'.repeat(5000);
      for (const piece of ["The key is hun", "ter2. ", long]) write(far, piece);
      await until("the text", () => early.text.endsWith(long));
      const newServer = await open();
      const late = [view(near), view(newServer)];
      write(far, "End.");
      const whole = `The key is [secret]. ${long}End.`;
      await until("the end", () => [early, ...late].every(({ text }) => text.endsWith("End.")));
      expect([early, ...late].map(({ text }) => text === whole)).toEqual([true, true, true]);
      expect([sent.includes("[secret]"), sent.includes("ter2")]).toEqual([true, false]);
      await reply(far, whole);
      await until("the live text to go", () => !liveIn(near) && !liveIn(newServer));
    });

    test.each(["viewer", "writer"])("miss nothing, and get nothing twice, when the %s is cut off", async (side) => {
      const { near, far, link, warnings } = await pair();
      const [viewer, writer] = side === "viewer" ? [far, near] : [near, far];
      const seen = view(viewer);
      write(writer, "One. ");
      await until("the first piece", () => seen.text);
      link.cut();
      await until("the cut to be noticed", () => warnings.length > 0);
      write(writer, "Two. ");
      await near.change("t", (change) => change.notice("root", "Meanwhile"));
      link.isDown = false;
      await until("the second piece", () => seen.text.includes("Two"));
      write(writer, "Three.");
      await until("the rest", () => seen.text.includes("Three") && seen.ids.length >= 3);
      expect(seen).toEqual({ ids: [1, 2, 3], text: "One. Two. Three." });
      expect(warnings).toEqual([expect.stringContaining("not available"), "The database is back."]);
    });

    test("are told of a vacancy, and are not left with text that was replaced while they were away", async () => {
      const { near, far, link, warnings, open } = await pair();
      const witness = await open();
      view(witness);
      let vacancies = 0;
      far.onVacancy(() => vacancies++);
      write(near, "Half");
      await until("the text", () => liveIn(far) && liveIn(witness));
      link.cut();
      await until("the cut to be noticed", () => warnings.length > 0);
      await reply(near, "Whole");
      await until("the news to have passed", () => !liveIn(witness));
      link.isDown = false;
      await until("the text to go", () => !liveIn(far));
      await near.change("t", (change) => change.end("completed"));
      await until("the vacancy", () => vacancies);
    });
  });

  describe("faults", () => {
    /** The next commit meets this fate. */
    function breakCommit(link, fate, alongside = () => {}) {
      link.judge = (text) => {
        if (!text.endsWith(COMMIT)) return undefined;
        link.judge = () => undefined;
        alongside();
        return fate;
      };
    }

    test.each(["lose", "lose answer"])(
      "a worker's change is made once if the link would %s at its commit",
      async (fate) => {
        const { near, far, link } = await pair();
        breakCommit(link, fate);
        expect((await post(far.patient(), "Once")).result).toBe(2);
        expect(await messagesIn(near)).toEqual(["Once"]);
      },
    );

    test("a server says truly what became of a commit, or that it does not know", async () => {
      const { near, far, link } = await pair();
      breakCommit(link, "lose");
      await expect(post(far, "Lost")).rejects.toThrow(Unavailable);
      breakCommit(link, "lose answer");
      await post(far, "Kept");
      breakCommit(link, "lose answer", () => {
        link.isDown = true;
      });
      await expect(post(far, "In doubt")).rejects.toThrow(Unconfirmed);
      expect(await messagesIn(near)).toEqual(["Kept", "In doubt"]);
    });

    test("a deadlock is broken, and both transactions are made", async () => {
      const { near, far } = await pair();
      const holding = [gate(), gate()];
      let runs = 0;
      const cross = ({ access }, own) =>
        access.write(async (db) => {
          runs++;
          await lock(db, `${own}`);
          holding[own].open();
          await holding[1 - own].opened;
          await lock(db, `${1 - own}`);
          return own;
        });
      expect([await Promise.all([cross(near, 0), cross(far, 1)]), runs]).toEqual([[0, 1], 3]);
    });

    test("a frozen worker loses its lock on a task, and makes its change once when it thaws", async () => {
      const { near, far } = await pair();
      const [frozen, thawed] = [gate(), gate()];
      const late = far.patient().change("t", async (change) => {
        await change.post("message", "Late");
        frozen.open();
        await thawed.opened;
      });
      await frozen.opened;
      await post(near, "Meanwhile");
      thawed.open();
      await late;
      expect(await messagesIn(near)).toEqual(["Meanwhile", "Late"]);
    });

    test("writers go on through kills of the database, and each change is there once", async () => {
      const { near, far } = await pair();
      const posted = [];
      let isOver = false;
      const writing = [near, far, near, far].map(async (journal, writer) => {
        for (let count = 0; !isOver; count++) {
          await post(journal.patient(), `${writer}/${count}`);
          posted.push(`${writer}/${count}`);
          await journal.patient().load("t");
        }
      });
      for (let kills = 0; kills < 3; kills++) {
        const before = posted.length;
        await until("more changes", () => posted.length > before + 20);
        await postgres.kill();
        await expect(near.load("t")).rejects.toThrow(Unavailable);
        await postgres.start();
      }
      isOver = true;
      await Promise.all(writing);
      expect((await messagesIn(near)).toSorted()).toEqual(posted.toSorted());
    });

    test("a change with an entry and its events takes six round trips", async () => {
      const { far, link } = await pair();
      await post(far, "Connect");
      let trips = 0;
      link.judge = () => void trips++;
      await far.change("t", async (change) => {
        await change.append("root", { turn: 1, kind: "note", position: 0, body: {} });
        for (const text of ["A", "B", "C"]) change.notice("root", text);
      });
      expect(trips).toBe(6);
    });
  });
});
