import { asObject, asText, type JsonObject, parseJson } from "../../json/values";
import { ask, type Connection, failureOf, type Sent } from "../connection";
import { messageIn } from "../message";
import { pinned, withMembers, withStreaming } from "../requests";
import { type RawText, rawTextIn } from "./evidence";

const IDS = { return_token_ids: true };
const LOGPROBS = { logprobs: true };
/** With both, with each alone, and the two of the rendered prompt. */
const MOST_REQUESTS = 5;
/** What the rendered prompt stands in for, or a completions route would misread. */
const CHAT_MEMBERS = /^(messages|tools|tool_choice|parallel_tool_calls|stream\w*|(top_)?logprobs|max_\w*tokens|n)$/;

/** Raw text, and the answer that holds the server's parse of it. */
export interface Generation extends Sent {
  raw: RawText;
}

/** Sends a chat request again, asking for its raw text in each way in turn. It is streamed if it was, as parsers differ. */
export class Regenerator {
  /** The server's words, if it refused the last request. */
  refusal: string | undefined;
  private sentCount = 0;
  private hasAnswered = false;
  private readonly request: JsonObject;
  private readonly body: string;

  constructor(
    private readonly connection: Connection,
    body: string,
  ) {
    this.request = asObject(parseJson(body));
    const single = withMembers(body, "n" in this.request ? { n: 1 } : {});
    this.body = this.request.stream === true ? withStreaming(single, true) : single;
  }

  /** The first text beyond doubt, or else the first at all. */
  async generate(): Promise<Generation | undefined> {
    const alone = (members: JsonObject) => async (): Promise<Generation | undefined> =>
      this.hasAnswered ? undefined : this.withTokens(members);
    const ways = [alone({ ...IDS, ...LOGPROBS }), () => this.fromPrompt(), alone(IDS), alone(LOGPROBS)];
    let doubtful: Generation | undefined;
    for (const way of ways) {
      const generation = await way();
      if (generation && !generation.raw.doubt) return generation;
      doubtful ??= generation;
    }
    return doubtful;
  }

  private async withTokens(members: JsonObject): Promise<Generation | undefined> {
    const sent = await this.send(withMembers(this.body, members), `Asking for ${Object.keys(members).join(" and ")}`);
    const raw = sent && (await rawTextIn(sent.exchange, this.connection));
    // A server that takes ids and sends none may still have logprobs to give.
    this.hasAnswered ||= sent !== undefined && "logprobs" in members;
    return raw && { ...sent, raw };
  }

  /** llama.cpp renders the prompt, which then goes to the completions route, where nothing is parsed. */
  private async fromPrompt(): Promise<Generation | undefined> {
    const { connection, request } = this;
    const prompt = asText(
      (await connection.askServer("apply-template", { ...request, logprobs: false, top_logprobs: null })).prompt,
    );
    const parsed = prompt ? await this.send(pinned(this.body), "Generating the parsed answer") : undefined;
    if (!parsed) return undefined;
    const sampling = Object.fromEntries(Object.entries(request).filter(([name]) => !CHAT_MEMBERS.test(name)));
    const max_tokens = parsed.exchange.request?.limit?.tokens ?? -1;
    // Logprobs bring the ids of special tokens, which the text leaves out.
    const body = JSON.stringify({ ...sampling, prompt, max_tokens, logprobs: 1 });
    const plain = (await this.send(pinned(body), "Generating from the rendered prompt"))?.exchange;
    if (!plain) return undefined;
    const tokens = await rawTextIn(plain, connection);
    const text = tokens && !tokens.doubt ? tokens.text : messageIn(plain.answer.choices[0]).content;
    const [count, parsedCount] = [plain.lastUsage?.completion, parsed.exchange.lastUsage?.completion];
    const doubt =
      count === parsedCount ? undefined : `the two generations went apart (${count} and ${parsedCount} tokens)`;
    return { ...parsed, raw: { route: "rendered-prompt", text, prompt, doubt } };
  }

  private async send(body: string, label: string): Promise<Sent | undefined> {
    this.connection.onProgress?.({ done: this.sentCount++, total: MOST_REQUESTS, label });
    const sent = await ask(this.connection, body);
    this.connection.signal?.throwIfAborted();
    this.refusal = failureOf(sent.exchange);
    return this.refusal === undefined ? sent : undefined;
  }
}
