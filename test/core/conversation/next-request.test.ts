import { describe, expect, it } from "vitest";
import { nextRequest } from "../../../src/core/conversation/next-request";
import { chat, chunk, finish } from "../../support/streams";
import { asked, assistant, calling, exchangesOf, response, result, saying, toolCall, user } from "./support";

const nextText = async (request, answer) => nextRequest((await exchangesOf([request, answer]))[0], ["18", "25"]);
const next = async (request, answer) => JSON.parse(await nextText(request, answer));
const question = user("Weather?");
const [first, second] = [toolCall("a", '{"city": "Bern"}'), toolCall("b", "{}")];

describe("the next Chat request", () => {
  it("holds the reasoning, the calls and a result for each", async () => {
    expect(await next(asked(question), calling([first, second], "Hm."))).toEqual(
      asked(
        question,
        assistant(null, { reasoning_content: "Hm.", tool_calls: [first, second] }),
        result(first),
        result(second, "25"),
      ),
    );
  });

  it("leaves the rest of the body as written", async () => {
    const text = await nextText('{"seed": 12345678901234567890, "messages": [], "t": 1.0}', calling([first]));
    expect(text).toMatch(/^\{"seed": 12345678901234567890, "messages": \[.+\], "t": 1\.0\}$/);
  });

  it("makes up a missing id, and reads no arguments as an empty object", async () => {
    const made = toolCall("call00000", "{}");
    expect((await next(asked(), calling([toolCall("", "")]))).messages).toEqual([
      assistant(null, { tool_calls: [made] }),
      result(made),
    ]);
  });

  it("returns signatures", async () => {
    const detail = (fields) => ({ type: "reasoning.text", index: 0, ...fields });
    const signed = { ...first, extra_content: { google: { thought_signature: "g" } } };
    const answer = chat(
      ...[{ text: "H", signature: "" }, { text: "m" }, { signature: "s" }].map((each) =>
        chunk({ reasoning_details: [detail(each)] }),
      ),
      chunk({ tool_calls: [{ index: 0, ...signed }] }),
      finish("tool_calls"),
    );
    expect((await next(asked(), answer)).messages[0]).toEqual(
      assistant(null, { reasoning_details: [detail({ text: "Hm", signature: "s" })], tool_calls: [signed] }),
    );
  });

  it("answers a legacy function_call in kind", async () => {
    const answer = chat(chunk({ function_call: first.function }), finish("function_call"));
    expect((await next(asked(), answer)).messages).toEqual([
      assistant(null, { function_call: first.function }),
      { role: "function", name: "weather", content: "18" },
    ]);
  });

  it("says why there is none", async () => {
    await expect(next(asked(), saying("Mild."))).rejects.toThrow("no tool calls");
    await expect(next("", calling([first]))).rejects.toThrow("does not hold the request");
  });
});

describe("the next Responses request", () => {
  const thought = { type: "reasoning", id: "rs", summary: [], encrypted_content: "xyz" };
  const call = { type: "function_call", id: "fc", call_id: "a", name: "weather", arguments: "{}" };
  const output = { type: "function_call_output", call_id: "a", output: "18" };
  const answer = response("r2", thought, call);

  it("holds the prompt, every output item and the results", async () => {
    expect(await next({ input: "Weather?", store: false }, answer)).toEqual({
      input: [question, thought, call, output],
      store: false,
    });
  });

  it("leaves out reasoning that only names what the server has not kept", async () => {
    const bare = response("r2", { ...thought, encrypted_content: undefined }, call);
    expect((await next({ input: [question], store: false }, bare)).input).toEqual([question, call, output]);
  });

  it("leans on the server's state where the request did", async () => {
    expect(await next({ input: "a", previous_response_id: "r1" }, answer)).toEqual({
      input: [output],
      previous_response_id: "r2",
    });
    expect(await next({ input: "a", conversation: "k" }, answer)).toEqual({ input: [output], conversation: "k" });
  });
});
