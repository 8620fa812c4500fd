import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { startLlama } from "../../scripts/rig/model-servers.mjs";
import { condaProgram } from "../../scripts/rig/programs.mjs";
import { ROOT } from "../../scripts/rig/system.mjs";
import { scratch } from "../core/net/support";

let server;
beforeAll(async () => {
  server = await startLlama();
});
afterAll(() => server?.stop());

/** Runs Node.js in a new project that holds the recipes. */
function runInProject(args, env) {
  const project = dirname(scratch());
  cpSync(join(ROOT, "docs", "recipes"), project, { recursive: true });
  mkdirSync(join(project, "node_modules"));
  for (const name of ["openai", "vitest"])
    symlinkSync(join(ROOT, "node_modules", name), join(project, "node_modules", name), "junction");
  symlinkSync(ROOT, join(project, "node_modules", "deltascope"), "junction");
  const options = {
    cwd: project,
    encoding: "utf8",
    env: { PATH: process.env.PATH, NO_COLOR: "1", OPENAI_API_KEY: "none", ...env },
  };
  return spawnSync(process.execPath, args, options);
}

it("passes the vitest recipe", () => {
  const { status, stdout } = runInProject([join(ROOT, "node_modules", "vitest", "vitest.mjs"), "run"], {
    OPENAI_BASE_URL: server.url,
  });
  expect([status, stdout]).toEqual([0, expect.stringContaining("1 passed")]);
});

it("passes the pytest recipe", () => {
  const record = ["record", "--upstream", server.url, "--out", "tests.llmtrace", "--", condaProgram("pytest")];
  const { status, stdout } = runInProject([join(ROOT, "dist", "cli.js"), ...record]);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/1 passed.*get_weather.*No findings/s)]);
});
