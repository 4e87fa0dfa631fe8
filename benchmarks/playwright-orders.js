// The flow of checks/forms.py as someone would write it for Playwright: a fresh context for each row, several at once.
import { chromium } from "playwright-core";

const [executablePath, origin, name, rows, jobs] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
let next = 0;

async function work() {
  for (let row = next++; row < Number(rows); row = next++) {
    const context = await browser.newContext();
    const page = await context.newPage();
    await page.goto(origin);
    await page.getByLabel("Ref").fill(`${name}-${row}`);
    await page.getByLabel("Customer").fill(`Customer ${row}`);
    await page.getByLabel("Status").selectOption("Paid");
    await page.getByRole("button", { name: "Save" }).click();
    await page.getByText("Order saved").waitFor();
    await context.close();
  }
}

await Promise.all(Array.from({ length: Number(jobs) }, work));
await browser.close();
