import { asText, typeName } from "../json/values";
import { choicesProtocol } from "./choices";
import type { Dialect, Protocol } from "./deltas";

export const COMPLETIONS: Dialect = {
  api: "completions",
  endMarker: "[DONE]",
  separateEndMarker: true,
  hasRoles: false,
  announcesCalls: false,
  rawText: true,
  words: { stop: "stop", length: "length" },
};

export const completionsProtocol: Protocol = choicesProtocol(({ text, reasoning_content }, sink) => {
  sink.text("reasoning", "reasoning_content", asText(reasoning_content));
  sink.text("content", "text", asText(text));
  if (typeof (text ?? "") !== "string") sink.flaw("bad-shape", `text is ${typeName(text)}, not a string`);
});
