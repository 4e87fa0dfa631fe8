// The flow of checks/forms.py as someone would write it for Playwright, with several rows at once. In the mode
// `context` each row has a fresh context. In the mode `page` each worker keeps one page, and the rows share all it holds.
import { chromium } from "playwright-core";

const [executablePath, origin, mode, name, rows, jobs] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
let next = 0;

async function work() {
  const kept = mode === "page" ? await browser.newPage() : undefined;
  for (let row = next++; row < Number(rows); row = next++) {
    // This page has a context of its own, which closes with it.
    const page = kept ?? (await browser.newPage());
    await page.goto(origin);
    await page.getByLabel("Ref").fill(`${name}-${row}`);
    await page.getByLabel("Customer").fill(`Customer ${row}`);
    await page.getByLabel("Status").selectOption("Paid");
    await page.getByRole("button", { name: "Save" }).click();
    await page.getByText("Order saved").waitFor();
    if (!kept) await page.close();
  }
}

await Promise.all(Array.from({ length: Number(jobs) }, work));
await browser.close();
