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
  for (const name of ["dist", "media/schemas", ".npmignore"])
    cpSync(join(ROOT, name), join(source, name), { recursive: true });
  writeFileSync(join(source, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const [{ filename }] = JSON.parse(run(source, "npm pack --json"));

  cpSync(join(ROOT, "media", "samples"), project, { recursive: true });
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  run(project, `npm install --offline --no-audit ../source/${filename}`);
  const output = run(project, "npx --offline deltascope inspect --json --clients tool-call.llmtrace");
  const [{ choices, clients }] = JSON.parse(output).exchanges;
  expect(choices[0].finishReason).toBe("tool_calls");
  expect(clients.outcomes.map(({ status }) => status)).toEqual(["intact", "intact"]);

  const program = `import { checkArguments, inspect, type TraceReport } from "deltascope";
    const report: TraceReport = await inspect("data: [DONE]");
    // @ts-expect-error A finding has no such member.
    report.exchanges[0]?.findings[0]?.nothing;
    console.log(report.exchanges.length, checkArguments({ format: "date" }, '"x"').warnings.length);`;
  writeFileSync(join(project, "use.ts"), program);
  run(
    project,
    `node "${join(ROOT, "node_modules/typescript/bin/tsc")}" --strict --module nodenext --target es2022 use.ts`,
  );
  expect(run(project, "node use.js")).toBe("1 1\n");
  expect(run(project, `node -p "require('deltascope/report.schema.json').definitions.Report.anyOf.length"`)).toBe(
    "4\n",
  );
}, 60_000);
