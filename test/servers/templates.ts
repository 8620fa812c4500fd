import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { startLlama } from "../../scripts/rig/model-servers.mjs";

/** A model-written ChatML template. Each option replaces one of its pieces with a faulty one. */
export function chatTemplate({
  start = "",
  tool = "tool | tojson",
  messages = "messages",
  content = "m.content or ''",
  result = "m.content",
  calls = "m.tool_calls or []",
  args = "call.function.arguments | tojson",
  call = `<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ ${args} }}}</tool_call>`,
  reasoning = "m.reasoning_content",
  ending = "",
} = {}) {
  return [
    start,
    `{% if tools %}<|im_start|>system <tools>{% for tool in tools %}{{ ${tool} }}{% endfor %}</tools><|im_end|>{% endif %}`,
    `{% for m in ${messages} %}<|im_start|>{{ m.role }}{{ '\\n' }}`,
    `{% if m.role == 'tool' %}<tool_response>{{ ${result} }}</tool_response>{% else %}`,
    `{% if ${reasoning} %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ ${content} }}`,
    `{% for call in ${calls} %}${call}{% endfor %}{% endif %}<|im_end|>{% endfor %}`,
    `{% if add_generation_prompt %}<|im_start|>assistant{{ '\\n' }}${ending}{% endif %}`,
  ].join("");
}

/** Starts llama-server with a template, for one test. Gives its base URL. */
export async function serveTemplate(template) {
  const folder = mkdtempSync(join(tmpdir(), "deltascope-template-"));
  writeFileSync(join(folder, "template.jinja"), template);
  const server = await startLlama("--chat-template-file", join(folder, "template.jinja"));
  onTestFinished(async () => {
    await server.stop();
    rmSync(folder, { recursive: true });
  });
  return server.url;
}
