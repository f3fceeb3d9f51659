// Reloads, lost connections, a killed server and many tabs.
import { ask, bash, inPieces, inTurn, silence } from "../support/scripted-model.js";
import { awaitFile } from "../support/tenax.js";
import { gate } from "../support/wait.js";
import { chat, expect, messageBox, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const timesIn = async (locator, text) => (await locator.innerText()).split(text).length - 1;

test("a server killed in mid-stream loses and repeats nothing, and the page says that it is reconnecting", async ({
  page,
  own,
}) => {
  await own.start();
  const { id, of } = await own.submit({
    root: [
      { ...bash("echo ran >> log.txt"), text: "First the log." },
      inTurn(inPieces("An answer that is ", "cut short", silence()), "The whole answer."),
      "Heard you.",
    ],
  });
  await open(page, own, `/tasks/${id}`);
  await expect(chat(page).getByText("An answer that is cut short")).toBeVisible();

  await own.kill();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await messageBox(page).fill("Typed in the dark.");
  await messageBox(page).press("Enter");
  await expect(page.getByRole("alert")).toContainText("Not sent.");
  await inspect(page, "reconnecting");

  await own.restart();
  await expect(chat(page).getByText("Verified by a judge model")).toBeVisible();
  await expect(page.getByText("Reconnecting…")).toBeHidden();
  await messageBox(page).press("Enter");
  await expect(chat(page).getByText("Heard you.")).toBeVisible();
  const texts = ["First the log.", "echo ran", "cut short", "The whole answer.", "Typed in the dark."];
  expect(await Promise.all(texts.map((text) => timesIn(chat(page), text)))).toEqual([1, 1, 0, 1, 1]);
  expect([own.read(id, "log.txt"), of("root").map(({ turn }) => turn)]).toEqual(["ran\n", [0, 1, 1, 2]]);
});

test("a reload in the middle of a command or a reply shows all of it, once", async ({ page, tenax }) => {
  const rest = gate();
  const { id } = await tenax.submit({
    root: [bash(`echo early-$((1+1)); ${awaitFile("go")}`), inPieces("The first half, ", rest.opened)],
  });
  const computer = page.getByRole("tabpanel", { name: "Computer" });
  await open(page, tenax, `/tasks/${id}`);
  await expect(computer).toContainText("early-2");
  await page.reload();
  await expect(computer).toContainText("early-2");
  expect(await timesIn(computer, "early-2")).toBe(1);

  tenax.touch(id, "go");
  await expect(chat(page).getByText("The first half,")).toBeVisible();
  await page.reload();
  await expect(chat(page).getByText("The first half,")).toBeVisible();
  rest.open("and the second.");
  await expect(chat(page).getByText("Verified by a judge model")).toBeVisible();
  await expect(chat(page).getByText("The first half")).toHaveText(["The first half, and the second."]);
});

test("a message whose answer is lost is sent again, and arrives once, even with no WebSocket", async ({
  page,
  tenax,
}) => {
  const { id } = await tenax.run({ root: ["Done.", "Done again."] });
  await page.routeWebSocket(/socket/, (socket) => socket.close());
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await open(page, tenax, `/tasks/${id}`);
  await messageBox(page).fill("Once more.");
  await messageBox(page).press("Enter");
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(chat(page).getByText("Done again.")).toBeVisible();
  await messageBox(page).press("Enter");
  await expect(messageBox(page)).toHaveValue("");
  expect((await tenax.events(id)).filter(({ data }) => data.text === "Once more.")).toHaveLength(1);
});

test("a file that is attached while a message is on its way is kept for the next", async ({ page, tenax }) => {
  const { id } = await tenax.run({ root: ["Done.", "Done again."] });
  const slow = gate();
  const attach = (name) =>
    chat(page)
      .locator("input[type=file]")
      .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(name) });
  await page.route("**/messages", (route) => slow.opened.then(() => route.continue()));
  await open(page, tenax, `/tasks/${id}`);
  await attach("early.txt");
  await messageBox(page).fill("Once more.");
  await messageBox(page).press("Enter");
  await attach("late.txt");
  const attached = chat(page).getByRole("button", { name: /^Remove/ });
  await expect(attached).toHaveCount(2);
  slow.open();
  await expect(messageBox(page)).toHaveValue("");
  await expect(attached).toHaveAccessibleName("Remove late.txt");
});

test("an answer whose reply is lost is sent again, and does not answer the next question", async ({ page, tenax }) => {
  const { id } = await tenax.submit({ root: [ask("Which city?"), ask("Which day?")] });
  await page.route("**/pending/*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await open(page, tenax, `/tasks/${id}`);
  await expect(chat(page).getByText("Which city?")).toBeVisible();
  await messageBox(page).fill("Beijing");
  await messageBox(page).press("Enter");
  await expect(chat(page).getByText("Which day?")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("Send this again");
  await messageBox(page).press("Enter");
  await expect(messageBox(page)).toHaveValue("");
  expect((await tenax.client.get(id)).pending).toMatchObject([{ text: "Which day?" }]);
  await tenax.client.cancel(id);
});

test("eight tabs each follow a task, past a browser's six connections, and learn that it was deleted", async ({
  context,
  tenax,
}) => {
  const rest = gate();
  const { id } = await tenax.submit({ root: [inPieces("Going", rest.opened, silence())] });
  const tabs = [];
  for (let number = 0; number < 8; number++) {
    tabs.push(await context.newPage());
    await open(tabs[number], tenax, `/tasks/${id}`);
    await expect(chat(tabs[number]).getByText("Going")).toBeVisible();
  }
  rest.open(" strong");
  for (const tab of tabs) await expect(chat(tab).getByText("Going strong")).toBeVisible();
  await tenax.client.remove(id);
  for (const tab of tabs) await expect(tab.getByText("This task is not here")).toBeVisible();
  await inspect(tabs[0], "gone");
});
