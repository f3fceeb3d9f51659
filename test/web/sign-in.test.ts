import { TOKEN } from "../support/tenax.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

test("the printed link signs in with a cookie that no script can read, and signing out ends it", async ({
  page,
  tenax,
  context,
}) => {
  await page.goto(tenax.link);
  await expect(page.getByRole("link", { name: "New task" })).toBeVisible();
  expect([page.url(), await page.evaluate("document.cookie")]).toEqual([`${tenax.url}/`, ""]);
  const cookies = await context.cookies();
  expect(cookies).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Tenax" })).toBeVisible();
  await context.addCookies(cookies);
  expect((await page.request.get(`${tenax.url}/v1/tasks`)).status()).toBe(401);
});

test("without a good link, the token signs in", async ({ page, tenax }) => {
  await page.goto(tenax.link.slice(0, -1));
  await expect(page.getByText("That link has expired")).toBeVisible();
  for (const wrong of ["guess", "令牌"]) {
    await page.getByLabel("Token", { exact: true }).fill(wrong);
    await page.keyboard.press("Enter");
    await expect(page.getByText("That token is wrong.")).toBeVisible();
  }
  await inspect(page, "sign-in");
  await page.getByLabel("Token", { exact: true }).fill(` ${TOKEN} `);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("link", { name: "New task" })).toBeVisible();
});

test("the theme and the language are chosen, and kept", async ({ page, tenax }) => {
  await open(page, tenax);
  await page.getByRole("button", { name: "Use the dark theme" }).click();
  await page.getByRole("button", { name: "中文" }).click();
  await page.reload();
  await expect(page.getByRole("link", { name: "新任务" })).toBeVisible();
  await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", "dark");
});
