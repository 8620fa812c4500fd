import type { JsonObject } from "../../json/values";
import { asInteger, asNumber, asObject, asText, copyOf, isJsonEqual, isObject, typeName } from "../../json/values";
import { quoted } from "../../util/words";
import type { DeltaSink, Finish, Token } from "../deltas";
import { createCallPiece, stringifyArguments } from "../deltas";
import { readTokens } from "../openai/tokens";
import { field, objectsIn, signatureOf } from "./fields";
import { PartialArgsWriter } from "./partial-args";

const FILTERED = /^(IMAGE_)?(SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED_CONTENT|SPII)$|^MODEL_ARMOR$/;
const REJECTED_CALL = /^(MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS)$/;
const OTHER = /^((IMAGE_)?OTHER|NO_IMAGE|CONTINUATION|\d+)$/;
const FAILED = /^(MISSING_THOUGHT_SIGNATURE|MALFORMED_RESPONSE)$/;
/** Fields of a part that are metadata, not output. */
const PART_METADATA = /^(thought|thought_?signature|text|\w*metadata|media_?resolution)$/i;

const COUNTS = [
  "promptTokenCount",
  "candidatesTokenCount",
  "thoughtsTokenCount",
  "toolUsePromptTokenCount",
  "totalTokenCount",
  "cachedContentTokenCount",
];

/** Protobuf's JSON may give an enum by its number. Past these, the numbers of the Gemini API and of Vertex AI differ. */
const NUMBERED_REASONS = ["", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION"];

function nameReason(reason: unknown): string {
  return typeof reason === "number" ? (NUMBERED_REASONS[reason] ?? String(reason)) : asText(reason);
}

function meaningOf(reason: string): Finish["meaning"] {
  if (reason === "STOP") return "stop";
  if (reason === "MAX_TOKENS") return "length";
  if (FILTERED.test(reason)) return "content_filter";
  return [REJECTED_CALL, FAILED, OTHER].some((kind) => kind.test(reason)) ? "other" : "unknown";
}

/** Reads one response. A chunk of a stream has the same shape as a complete response. */
export class GeminiDecoder {
  /** The call whose arguments are still streaming, by candidate index. */
  private readonly openCalls = new Map<number, PartialArgsWriter>();
  private readonly unfinished = new Set<number>();

  constructor(private readonly sink: DeltaSink) {}

  read(payload: JsonObject, data: string): void {
    const { sink } = this;
    const { candidates } = payload;
    sink.envelope(asText(field(payload, "responseId")), asText(field(payload, "modelVersion")));
    if (!Array.isArray(candidates ?? [])) sink.flaw("bad-shape", `candidates is ${typeName(candidates)}, not an array`);
    for (const [position, candidate] of objectsIn(candidates).entries())
      this.readCandidate(asInteger(candidate.index) ?? position, candidate, data);
    const blocked = asText(field(field(payload, "promptFeedback"), "blockReason"));
    if (blocked) {
      sink.choice(0).finish({ said: blocked, meaning: "content_filter", matchedStop: false });
      sink.done();
    }
    this.readUsage(field(payload, "usageMetadata"));
  }

  private readCandidate(index: number, candidate: JsonObject, data: string): void {
    const choice = this.sink.choice(index);
    this.unfinished.add(index);
    for (const part of objectsIn(asObject(candidate.content).parts)) {
      const call = field(part, "functionCall");
      const other = Object.keys(part).find((name) => part[name] !== null && !PART_METADATA.test(name));
      if (isObject(call)) this.readCall(index, call, data);
      else if (other) choice.otherOutput(other);
      else choice.text(part.thought ? "reasoning" : "content", part.thought ? "thought" : "text", asText(part.text));
      const signature = signatureOf(part);
      if (signature) choice.sign(signature);
    }
    const tokens = tokensOf(candidate);
    if (tokens.length > 0) choice.tokens(tokens);
    const said = nameReason(field(candidate, "finishReason"));
    if (said === "" || said === "FINISH_REASON_UNSPECIFIED") return;
    choice.finish({ said, meaning: meaningOf(said), matchedStop: false });
    if (REJECTED_CALL.test(said) || FAILED.test(said)) {
      const message = asText(field(candidate, "finishMessage"));
      this.sink.flaw(
        FAILED.test(said) ? "gemini/failed" : "gemini/malformed-call",
        `finishReason is ${said}${message ? `, with the message ${quoted(message, 500)}` : ""}`,
      );
    }
    this.unfinished.delete(index);
    if (this.unfinished.size === 0) this.sink.done();
  }

  private readCall(index: number, call: JsonObject, data: string): void {
    const choice = this.sink.choice(index);
    const [name, entries, continues] = [
      asText(call.name),
      objectsIn(field(call, "partialArgs")),
      field(call, "willContinue") === true,
    ];
    const add = (slot: object, text: string): void => {
      choice.call(createCallPiece(slot, asText(call.id), "function", name, text));
    };
    const open = this.openCalls.get(index);
    this.openCalls.delete(index);
    if (open && name) choice.call(createCallPiece(open, "", "function", "", open.end()));
    const writer = (name ? undefined : open) ?? new PartialArgsWriter();
    const { args } = call;
    if (args !== undefined && args !== null && !(continues && isJsonEqual(args, {}))) {
      if (!isObject(args)) choice.flaw("bad-shape", `args is ${typeName(args)}, not an object`);
      add(writer, typeof args === "string" ? args : stringifyArguments(args, data));
    } else if (name || open || entries.length > 0) {
      add(writer, entries.map((entry) => writer.add(entry)).join("") + (continues ? "" : writer.end()));
      if (continues) this.openCalls.set(index, writer);
    }
  }

  private readUsage(usage: unknown): void {
    const [prompt, output, reasoning, ofTools, total, cached] = COUNTS.map((name) => asNumber(field(usage, name)));
    if (prompt === undefined && output === undefined) return;
    // Unlike in Chat, these counts exclude thoughts and the results of server-side tools.
    const completion = output === undefined && reasoning === undefined ? undefined : (output ?? 0) + (reasoning ?? 0);
    this.sink.usage({
      sent: copyOf(usage),
      prompt: prompt && prompt + (ofTools ?? 0),
      completion,
      total,
      reasoning,
      cached,
    });
  }
}

export function tokensOf(candidate: JsonObject): Token[] {
  const result = field(candidate, "logprobsResult");
  if (!result) return [];
  const tops = objectsIn(field(result, "topCandidates"));
  const toChat = (entry: JsonObject): JsonObject => ({
    token: entry.token,
    id: field(entry, "tokenId"),
    logprob: field(entry, "logProbability") ?? 0,
  });
  const logprobs = objectsIn(field(result, "chosenCandidates")).map((entry, at) => ({
    ...toChat(entry),
    top_logprobs: objectsIn(tops[at]?.candidates).map(toChat),
  }));
  return [...readTokens({ logprobs })];
}
