import { asInteger, asText, isObject, type JsonObject, typeName } from "../json/values";
import { errorIn } from "../shapes/errors";
import type { ChoiceSink, DeltaSink, Finish, Protocol } from "./deltas";
import { readTokens } from "./tokens";
import { readUsage } from "./usage";

type ChoiceReader = (choice: JsonObject, sink: ChoiceSink, isStream: boolean) => void;

const MEANINGS = new Map<string, Finish["meaning"]>([
  ["stop", "stop"],
  ["length", "length"],
  ["tool_calls", "tool_calls"],
  ["function_call", "tool_calls"],
  ["content_filter", "content_filter"],
  ["error", "error"],
]);

/** The envelope that chat and legacy completions share: an id, a list of choices, usage. */
export function choicesProtocol(readChoice: ChoiceReader): Protocol {
  return {
    read(payload: JsonObject, sink: DeltaSink, isStream: boolean): void {
      const { choices, usage } = payload;
      sink.envelope(asText(payload.id), asText(payload.model));
      if (!Array.isArray(choices)) sink.flaw("bad-shape", `choices is ${typeName(choices)}, not an array`);
      else {
        for (let position = 0; position < choices.length; position++) {
          const choice: unknown = choices[position];
          if (!isObject(choice)) {
            sink.flaw("bad-shape", `a choice is ${typeName(choice)}, not an object`);
            continue;
          }
          const target = choiceSink(choice.index, position, sink);
          readChoice(choice, target, isStream);
          const tokens = readTokens(choice);
          if (tokens.length > 0) target.tokens(tokens);
          if (choice.finish_reason !== null && choice.finish_reason !== undefined) readFinish(choice, target);
          const error = choice.error ? errorIn(choice) : undefined;
          if (error !== undefined) sink.error(error);
        }
      }
      if (isObject(usage)) sink.usage(readUsage(usage));
    },
  };
}

function choiceSink(declared: unknown, position: number, sink: DeltaSink): ChoiceSink {
  const index = asInteger(declared);
  if (index !== undefined && index >= 0) return sink.choice(index);
  const target = sink.choice(position);
  target.flaw("choice-index", `its index is ${index ?? typeName(declared)}`);
  return target;
}

function readFinish(choice: JsonObject, sink: ChoiceSink): void {
  const reason = choice.finish_reason;
  if (reason === "") {
    sink.flaw("empty-finish", "");
    return;
  }
  const said = typeof reason === "string" ? reason : JSON.stringify(reason);
  // vLLM sends stop_reason, SGLang matched_stop.
  const matched = choice.stop_reason ?? choice.matched_stop ?? "";
  sink.finish({ said, meaning: MEANINGS.get(said) ?? "unknown", matchedStop: matched !== "" });
}
