import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask, bash } from "../support/scripted-model.js";
import { chat, expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const promptBox = (page) => page.getByRole("textbox", { name: "Task" });
const idIn = (page) => new URL(page.url()).pathname.split("/").at(-1);

/** As the browser hands over files that are dropped or pasted. */
const handOver = (page, how, files) =>
  promptBox(page).evaluate(
    (box, [how, files]) => {
      const data = new DataTransfer();
      for (const [name, content] of files)
        data.items.add(new File([typeof content === "number" ? new Uint8Array(content) : content], name));
      const init = { bubbles: true, cancelable: true };
      box.dispatchEvent(
        how === "drop"
          ? new DragEvent(how, { ...init, dataTransfer: data })
          : new ClipboardEvent(how, { ...init, clipboardData: data }),
      );
    },
    [how, files],
  );

test("a task starts with the files, the agent, the model and the options that were chosen", async ({ page, own }) => {
  writeFileSync(join(own.home, "tenax.toml"), '[llm.cheap]\nmodel = "small-one"');
  await own.start();
  const { prompt, of } = own.model.script({ root: [bash("ls"), "Read."] });
  const bytes = Buffer.from([0xff, 0xfe, 0, 1, 13, 10]);
  await open(page, own);
  await expect(promptBox(page)).toBeFocused();
  await inspect(page, "start");

  await promptBox(page).fill(prompt);
  await page.locator("input[type=file]").setInputFiles({ name: "销售 #1.csv", mimeType: "text/csv", buffer: bytes });
  await handOver(page, "paste", [["image.png", "first"]]);
  await handOver(page, "paste", [["image.png", "second"]]);
  await handOver(page, "drop", [
    ["empty.txt", ""],
    ["unwanted.txt", "x"],
  ]);
  await page.getByRole("button", { name: "Remove unwanted.txt" }).click();
  await handOver(page, "drop", [["huge.bin", 50 * 1024 ** 2]]);
  await expect(page.getByRole("alert")).toContainText("more than 47 MiB");
  await page.getByRole("button", { name: "Agent: general" }).click();
  await page.getByRole("menuitemradio", { name: /^coder/ }).click();
  await page.getByRole("button", { name: "Model: scripted" }).click();
  await page.getByRole("menuitemradio", { name: /^cheap/ }).click();
  await page.getByRole("button", { name: "Options" }).click();
  await page.getByLabel("Check").fill("test -e empty.txt");
  await inspect(page, "start-filled");
  await page.getByRole("button", { name: "Start the task" }).click();

  await expect(chat(page).getByText("Verified by its check")).toBeVisible();
  await expect(chat(page).getByRole("link", { name: "Download 销售 #1.csv" })).toBeVisible();
  const id = idIn(page);
  expect([(await own.client.get(id)).agent, of("root")[0].body.model]).toEqual(["coder", "small-one"]);
  expect(readFileSync(own.path(id, "销售 #1.csv"))).toEqual(bytes);
  expect(
    ["image.png", "image-2.png", "empty.txt", "unwanted.txt", "huge.bin"].map((name) => own.read(id, name)),
  ).toEqual(["first", "second", "", undefined, undefined]);
});

test("Enter takes an input method's candidate without sending, and Shift+Enter starts a line", async ({
  page,
  tenax,
  context,
}) => {
  const { prompt } = tenax.model.script({ root: ["好的。"] });
  const keyboard = await context.newCDPSession(page);
  const enter = (windowsVirtualKeyCode) =>
    keyboard.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode });
  await open(page, tenax);
  await promptBox(page).fill(prompt);
  await page.keyboard.press("Shift+Enter");
  await keyboard.send("Input.imeSetComposition", { text: "tianqi", selectionStart: 6, selectionEnd: 6 });
  await enter(13);
  await keyboard.send("Input.insertText", { text: "天气" });
  // As Safari reports it: after the composition has ended.
  await enter(229);
  await page.keyboard.type("?");
  await page.keyboard.press("Enter");
  await expect(chat(page).getByText("好的。")).toBeVisible();
  expect((await tenax.client.get(idIn(page))).prompt).toBe(`${prompt}\n天气?`);
});

test("a prompt that is refused, or whose answer is lost, is kept through a reload and starts one task", async ({
  page,
  tenax,
}) => {
  const { prompt } = tenax.model.script({ root: ["Once."] });
  await open(page, tenax);
  await promptBox(page).fill(prompt);
  await page.getByRole("button", { name: "Options" }).click();
  await page.getByLabel("Repository").fill("nowhere");
  await page.getByRole("button", { name: "Start the task" }).click();
  await expect(page.getByRole("alert")).toContainText('Not sent. repo: "nowhere" is neither');
  await page.getByRole("button", { name: "Options" }).click();
  await page.getByLabel("Repository").clear();

  await page.route("**/v1/tasks", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await promptBox(page).press("Enter");
  await expect(page.getByRole("alert")).toContainText(/cannot be reached|Send this again/);
  await page.reload();
  await expect(promptBox(page)).toHaveValue(prompt);
  await promptBox(page).press("Enter");
  await expect(chat(page).getByText("Once.")).toBeVisible();
  expect((await tenax.client.list()).tasks.filter((task) => task.prompt === prompt)).toHaveLength(1);
  await page.getByRole("link", { name: "New task" }).click();
  await expect(promptBox(page)).toHaveValue("");
});

test.describe("on a touch screen", () => {
  test.use({ hasTouch: true });

  test("Enter starts a line, in a message and in an answer", async ({ page, tenax }) => {
    const { id } = await tenax.submit({ root: [ask("Which city?")] });
    await open(page, tenax, `/tasks/${id}`);
    for (const name of ["Your answer", "Message"]) {
      const box = page.getByRole("textbox", { name });
      await box.pressSequentially("a\nb");
      await expect(box).toHaveValue("a\nb");
    }
    await tenax.client.cancel(id);
  });
});
