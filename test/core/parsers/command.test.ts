import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { afterAll, expect, test, vi } from "vitest";
import { registerParse } from "../../../src/cli/parse";

const folder = mkdtempSync(join(tmpdir(), "deltascope-parse-"));
afterAll(() => rmSync(folder, { recursive: true }));

const TEXT = "r</think><tool_call>\n<function=f>\n<parameter=a>\n1\n</parameter>\n</function>\n</tool_call>";
const TOOL = { type: "function", function: { name: "f", parameters: { properties: { a: { type: "integer" } } } } };

function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function parse(content, ...flags) {
  const program = new Command();
  registerParse(program);
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    await program.parseAsync(["parse", file("output.txt", content), ...flags], { from: "user" });
    return { output: write.mock.calls.map(([text]) => text).join(""), status: process.exitCode ?? 0 };
  } finally {
    write.mockRestore();
    process.exitCode = undefined;
  }
}

const parsed = async (content, ...flags) => JSON.parse((await parse(content, "--json", ...flags)).output);

test.each([[[TOOL]], [TOOL], [{ messages: [], tools: [TOOL] }]])("types values by the tools in %j", async (tools) => {
  const result = await parsed(`\ufeff${TEXT}`, "--tools", file("tools.json", JSON.stringify(tools)), "--split", "3");
  expect([result.reasoning, result.content, result.toolCalls]).toEqual([
    "r",
    "",
    [{ name: "f", arguments: '{"a":1}' }],
  ]);
});

test("naming one parser leaves the other off", async () => {
  expect(await parsed(TEXT, "--tool-parser", "qwen3_xml")).toMatchObject({ reasoning: "", content: "r</think>" });
});

test("reads the user's formats", async () => {
  const formats = { reasoning: [{ name: "acme", think: { open: "<p>", close: "</p>", start: "closed" } }] };
  const result = await parsed("<p>r</p>c", "--formats", file("formats.json", JSON.stringify(formats)));
  expect(result).toMatchObject({ reasoning: "r", content: "c", parsers: { reasoning: "acme" } });
});

test("tells people what else fits and which flags to use, and keeps the text inert", async () => {
  const { output } = await parse(`\u001b[2J${TEXT}\n<function=>`, "--model", "Qwen3-Coder");
  expect(output).toContain("\\u001b[2Jr");
  expect(output).toContain("--reasoning-parser qwen3 --enable-auto-tool-choice --tool-call-parser qwen3_coder");
  expect(output).toContain('line 8: "<function=": expected a name');
  expect((await parse(TEXT)).output).toContain("tool step3p5, step5, nanbeige");
});

test("takes a server's name in any case", async () => {
  expect((await parsed(TEXT, "--server", "SGLang")).flags).toMatchObject([{ server: "SGLang" }]);
});

test("prints a fixture", async () => {
  expect((await parse(TEXT, "--sse")).output).toMatch(
    /^data: .*"finish_reason":"tool_calls"}]}\n\ndata: \[DONE\]\n\n$/s,
  );
});

test.each([
  [Buffer.from(TEXT, "utf16le"), [], "without a byte order mark"],
  [TEXT, ["--tool-parser", "nope"], "There is no tool parser"],
  [TEXT, ["--tools", file("bad.json", "[{,]")], "bad.json, line 1: This is not JSON"],
  [TEXT, ["--tools", file("none.json", "{}")], "no tool definitions"],
])("failure %# names its cause", async (content, flags, message) => {
  const { output, status } = await parse(content, "--json", ...flags);
  expect([JSON.parse(output).error, status]).toEqual([expect.stringContaining(message), 2]);
});
