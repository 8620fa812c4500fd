import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import manifest from "../../package.json";

const ROOT = join(import.meta.dirname, "../..");

it("runs from its npm tarball, outside the checkout and with nothing else installed", () => {
  const folder = mkdtempSync(join(tmpdir(), "deltascope-install-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [source, project] = [join(folder, "source"), join(folder, "project")];
  const run = (cwd, command) => execSync(command, { cwd, encoding: "utf8" });
  // Packing the checkout itself would rebuild it under the other tests.
  for (const name of ["dist", ".npmignore"]) cpSync(join(ROOT, name), join(source, name), { recursive: true });
  writeFileSync(join(source, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const [{ filename }] = JSON.parse(run(source, "npm pack --json"));

  cpSync(join(ROOT, "media", "samples"), project, { recursive: true });
  writeFileSync(join(project, "package.json"), "{}");
  run(project, `npm install --offline --no-audit ../source/${filename}`);
  const output = run(project, "npx --offline deltascope inspect --json --clients tool-call.llmtrace");
  const [{ choices, clients }] = JSON.parse(output).exchanges;
  expect(choices[0].finishReason).toBe("tool_calls");
  expect(clients.outcomes.map(({ status }) => status)).toEqual(["intact", "intact"]);
}, 60_000);
