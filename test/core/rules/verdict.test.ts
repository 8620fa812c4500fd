import { describe, expect, it } from "vitest";
import { faultsOf, inspect } from "../../support/inspect";
import { chat, chatRequest, chunk, finish, openCall, role, sse, text, tool, usage } from "../../support/streams";

async function judged(body, fields, contextLength) {
  const [exchange] = (await inspect(body, { request: fields && chatRequest(fields), contextLength })).exchanges;
  return [...exchange.verdicts.map(({ status, expected }) => `${status} ${expected}`), ...faultsOf(exchange)];
}

const cutText = (count, prompt = 5) => chat(text("The answer is"), finish("stop"), usage(prompt, count));
const tools = [tool("f")];

describe("the verdict on a finish", () => {
  it.each([
    ["stop at the limit", cutText(8), { max_tokens: 8 }, undefined, ["wrong length", "finish/stop-at-limit"]],
    ["stop one past the limit", cutText(9), { max_tokens: 8 }, undefined, ["wrong length", "finish/stop-at-limit"]],
    ["stop below the limit", cutText(7), { max_tokens: 8 }, undefined, ["right stop"]],
    [
      "max_completion_tokens before max_tokens",
      cutText(8),
      { max_tokens: 8, max_completion_tokens: 99 },
      undefined,
      ["right stop"],
    ],
    [
      "a limit clamped to the context",
      cutText(8, 24),
      { max_tokens: 500 },
      32,
      ["wrong length", "finish/stop-at-limit"],
    ],
    ["no limit but the context", cutText(8, 24), {}, 32, ["wrong length", "finish/stop-at-limit"]],
    ["the context, with no request", cutText(8, 24), undefined, 32, ["wrong length", "finish/stop-at-limit"]],
    ["a context that was plainly not the limit", cutText(80, 24), {}, 32, ["unclear null"]],
    ["no limit known", cutText(8), {}, undefined, ["unclear null"]],
    ["no count", chat(text("The answer is"), finish("stop")), { max_tokens: 1 }, undefined, ["unclear null"]],
    [
      "a finished text at the limit",
      chat(text("**Done.**"), finish("stop"), usage(5, 8)),
      { max_tokens: 8 },
      undefined,
      ["unclear null"],
    ],
    [
      "a stop sequence at the limit",
      chat(text("a"), chunk({}, { finish_reason: "stop", stop_reason: "END" }), usage(5, 8)),
      { max_tokens: 8 },
      undefined,
      ["unclear null"],
    ],
    [
      "length at the limit",
      chat(text("a"), finish("length"), usage(5, 8)),
      { max_tokens: 8 },
      undefined,
      ["right length"],
    ],
    [
      "length below the limit",
      chat(text("a"), finish("length"), usage(5, 3)),
      { max_tokens: 8 },
      undefined,
      ["unclear null"],
    ],
    [
      "stop with a call",
      chat(openCall("f", 0, "x", "{}"), finish("stop")),
      { tools },
      undefined,
      ["wrong tool_calls", "finish/stop-with-tool-calls"],
    ],
    [
      "stop with a forced call",
      chat(openCall("f", 0, "x", "{}"), finish("stop")),
      { tools, tool_choice: "required" },
      undefined,
      ["right stop"],
    ],
    [
      "half a call at the context's end",
      chat(openCall("f", 0, "x", '{"a'), finish("tool_calls"), usage(24, 8)),
      { tools },
      32,
      ["wrong length", "finish/tool-calls-truncated"],
    ],
    [
      "half a call and no proof",
      chat(openCall("f", 0, "x", '{"a'), finish("tool_calls")),
      { tools },
      undefined,
      ["unclear null", "args/incomplete"],
    ],
    ["no finish", chat(text("Hi.")), {}, undefined, ["wrong stop", "finish/missing"]],
    ["a broken stream", sse(role(), text("Hi")), {}, undefined, ["unclear null", "transport/truncated"]],
  ])("for %s", async (_, body, fields, contextLength, expected) => {
    expect(await judged(body, fields, contextLength)).toEqual(expected);
  });
});

describe("with several choices", () => {
  const two = (total, first = "stop", extra = {}) =>
    chat(
      role(1),
      text("a", 0),
      chunk({ content: "b" }, { index: 1, ...extra }),
      finish(first, 0),
      finish("stop", 1),
      usage(5, total),
    );
  const cut = "finish/stop-at-limit";

  it.each([
    ["all cut, by their total", two(8), ["wrong length", "wrong length", cut, cut]],
    ["a total that only equals one limit", two(4), ["unclear null", "unclear null"]],
    ["a total below one limit", two(3), ["right stop", "right stop"]],
    ["what the cut one leaves over", two(6, "length"), ["unclear null", "right stop"]],
    ["one cut, by its token ids", two(6, "stop", { token_ids: [1, 2, 3, 4] }), ["unclear null", "wrong length", cut]],
  ])("judges %s", async (_, body, expected) => {
    expect(await judged(body, { n: 2, max_tokens: 4 })).toEqual(expected);
  });

  it("catches stop for every prompt when each ran into the context", async () => {
    const choices = [0, 1].map((index) => ({ index, text: "a", finish_reason: "stop" }));
    const body = JSON.stringify({
      object: "text_completion",
      choices,
      usage: { prompt_tokens: 30, completion_tokens: 34, total_tokens: 64 },
    });
    const [exchange] = (await inspect(body, { request: { prompt: ["short", "a longer one"] }, contextLength: 32 }))
      .exchanges;
    expect(faultsOf(exchange)).toEqual([cut, cut]);
  });
});
