#!/usr/bin/env node
// Stands in for the VS Code executable, for @vscode/test-electron, where the desktop build cannot be had.
import { launchBrowser, startCodeServer, workbenchUrl } from "./code-server.mjs";

const TIMEOUT_MS = 300_000;
const flag = (name) => process.argv.find((arg) => arg.startsWith(`--${name}=`)).slice(name.length + 3);

const server = await startCodeServer();
const browser = await launchBrowser();
try {
  const page = await browser.newPage();
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  setTimeout(finish, TIMEOUT_MS, 124).unref();
  // The workbench reports a test run through these two page functions.
  await page.exposeFunction("codeAutomationExit", finish);
  await page.exposeFunction("codeAutomationLog", (_level, parts) => console.log(...parts));
  const paths = {
    extensionDevelopmentPath: flag("extensionDevelopmentPath"),
    extensionTestsPath: flag("extensionTestsPath"),
  };
  await page.goto(workbenchUrl(server.url, undefined, paths));
  process.exitCode = await finished;
} finally {
  await browser.close();
  await server.stop();
}
