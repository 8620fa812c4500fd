import type { AssistantMessage, HistoryCall, HistoryMessage } from "../apis/request";
import type { Change } from "../exchange/model";
import { isJsonEqual, nestsTooDeeply, parseJson } from "../json/values";
import { MASK } from "../util/mask";
import { measureCommonPrefixLength, quoted } from "../util/words";

const PLAIN_FIELD = /^reasoning(_content)?$/;

/** Merges the assistant messages at the start of `messages`. Some APIs split one turn into several messages. */
export function assistantTurnIn(messages: readonly HistoryMessage[]): AssistantMessage & { hasReasoning: boolean } {
  const end = messages.findIndex(({ role }) => role !== "assistant");
  const own = messages.slice(0, end < 0 ? undefined : end).filter((message) => message.role === "assistant");
  return {
    content: own.map(({ content }) => content).join(""),
    reasoning: own.map(({ reasoning }) => reasoning).join(""),
    reasoningFields: own.flatMap(({ reasoningFields = [] }) => reasoningFields),
    hasReasoning: own.some(({ hasReasoning }) => hasReasoning),
    calls: own.flatMap(({ calls }) => calls),
    signatures: own.flatMap(({ signatures }) => signatures),
  };
}

/** Lists how a response was changed when it was sent back. `added` is the history from that response onwards. */
export function changesTo(said: AssistantMessage, added: readonly HistoryMessage[]): Change[] {
  const returned = assistantTurnIn(added);
  const nextQuestion = added.findIndex(({ role }) => role === "user");
  // Some clients send parallel calls back one by one, each followed by its result.
  const turn = added.slice(0, nextQuestion < 0 ? undefined : nextQuestion);
  const calls = turn.flatMap((message) => (message.role === "assistant" ? message.calls : []));
  const signatures = turn.flatMap((message) => (message.role === "assistant" ? message.signatures : []));
  const hasResults = turn.some(({ role }) => role === "tool");
  // An example in the prompt, or a retry with an extra instruction, is not this response being sent back.
  const isSameResponse =
    hasResults || calls.length > 0 || (turn.length > 0 && normalize(returned.content) === normalize(said.content));
  if (!isSameResponse) return [];
  const changes = findCallChanges(said.calls, calls);
  // After a new user message, chat templates drop earlier reasoning themselves.
  const isMidTurn = said.calls.length > 0 && nextQuestion < 0;
  return isMidTurn
    ? [...changes, ...findReasoningChanges(said, returned), ...findSignatureChanges(said.signatures, signatures)]
    : changes;
}

function findSignatureChanges(given: readonly string[], sent: readonly string[]): Change[] {
  const [known, returned] = [new Set(given), new Set(sent)];
  const strays = sent.filter((signature) => !known.has(signature));
  return given
    .filter((signature) => !returned.has(signature))
    .map((signature, at): Change => {
      const stray = strays[at];
      return stray === undefined
        ? {
            kind: "signature-dropped",
            message: "The tool calls from the previous turn are sent back without the signature of their reasoning.",
          }
        : {
            kind: "signature-altered",
            message: `A signature from the previous turn was ${contrast(signature, stray)}.`,
          };
    });
}

/** Pairs calls by progressively weaker keys, because clients invent ids and servers repeat them. */
function findCallChanges(said: readonly HistoryCall[], sent: readonly HistoryCall[]): Change[] {
  const keys: ((call: HistoryCall) => string)[] = [
    (call) => `${call.id} ${call.name} ${normalize(call.arguments)}`,
    (call) => call.id,
    (call) => `${call.name} ${normalize(call.arguments)}`,
    (call) => call.name,
  ];
  const partners = new Map<HistoryCall, HistoryCall>();
  for (const keyOf of keys) {
    if (partners.size === said.length) break;
    const taken = new Set(partners.values());
    const free = new Map<string, HistoryCall[]>();
    for (const call of sent.filter((call) => !taken.has(call)).reverse()) {
      const key = keyOf(call);
      if (key === "") continue;
      const alike = free.get(key) ?? [];
      alike.push(call);
      free.set(key, alike);
    }
    for (const call of said) {
      const partner = partners.has(call) ? undefined : free.get(keyOf(call))?.pop();
      if (partner) partners.set(call, partner);
    }
  }
  return said.flatMap((call, position) => compareCall(call, position, partners.get(call)) ?? []);
}

function compareCall(said: HistoryCall, position: number, sent: HistoryCall | undefined): Change | undefined {
  const call = `Call ${position} (${quoted(said.name)}) from the previous turn`;
  if (!sent) return { kind: "call-dropped", message: `${call} is not in this request's history.` };
  if (sent.name !== said.name)
    return { kind: "call-altered", message: `${call} is sent back as ${quoted(sent.name)}.` };
  if (said.arguments === sent.arguments && said.id === sent.id) return undefined;
  const [meant, got] = [said, sent].map((each) => parseJson(each.arguments.trim() || "{}"));
  const isEqualJson = meant !== undefined && !nestsTooDeeply(meant) && isJsonEqual(meant, got);
  if (said.arguments !== sent.arguments && !isEqualJson && !differInRedaction(said.arguments, sent.arguments)) {
    const message = `${call} had the arguments ${contrast(said.arguments, sent.arguments)}.`;
    // Servers reject a history that contains invalid JSON, so a client is right to fix it.
    const isRepair = typeof meant !== "object" && typeof got === "object";
    return { kind: "arguments-altered", message, isMild: isRepair };
  }
  if (said.id === "" || said.id === sent.id) return undefined;
  return { kind: "call-altered", message: `${call} had the id ${contrast(said.id, sent.id)}.`, isMild: true };
}

function findReasoningChanges(
  { reasoning: said, reasoningFields: [field = ""] = [] }: AssistantMessage,
  returned: ReturnType<typeof assistantTurnIn>,
): Change[] {
  const normalized = normalize(said);
  if (normalized === "" || normalize(returned.content).includes(normalized)) return [];
  if (!returned.hasReasoning)
    return [
      {
        kind: "reasoning-dropped",
        message: "The tool calls from the previous turn are sent back without the reasoning that led to them.",
      },
    ];
  const fields = returned.reasoningFields ?? [];
  if (PLAIN_FIELD.test(field) && fields.length === 1 && fields[0] !== field && PLAIN_FIELD.test(fields[0] ?? "")) {
    const message = `The reasoning from the previous turn arrived in ${field} but is sent back in ${fields[0]}, which the server may ignore.`;
    return [{ kind: "reasoning-dropped", message }];
  }
  if (
    returned.reasoning === "" ||
    normalize(returned.reasoning) === normalized ||
    differInRedaction(said, returned.reasoning)
  )
    return [];
  return [
    {
      kind: "reasoning-altered",
      message: `The reasoning from the previous turn was ${contrast(said, returned.reasoning)}.`,
    },
  ];
}

/** Each exchange is redacted by its own request, so a credential may be masked in one text and not in the other. */
function differInRedaction(a: string, b: string): boolean {
  return a.split(MASK).length !== b.split(MASK).length;
}

/** Removes whitespace, because clients change it when they trim text, join parts and re-serialise JSON. */
export function normalize(text: string): string {
  return text.replace(/\s+/g, "");
}

/** Quotes both texts, starting shortly before their first difference. */
function contrast(said: string, sent: string): string {
  const at = measureCommonPrefixLength(said, sent);
  const from = at > 40 ? at - 20 : 0;
  const [before, after] = [said, sent].map((text) => quoted((from > 0 ? "…" : "") + text.slice(from)));
  return `${before}, but is sent back with ${after}`;
}
