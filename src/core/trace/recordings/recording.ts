import { apiOfUrl } from "../../apis";
import { unsupportedApiOfUrl } from "../../apis/foreign";
import { RELAYED_RESPONSE } from "../../apis/members";
import type { ResponseHead } from "../../http/types";
import { asObject, asText, type JsonObject } from "../../json/values";
import { UserError } from "../../util/errors";
import { counted, formatSize } from "../../util/words";
import { BodyReader } from "../body";
import { MAX_REQUEST_BYTES } from "../lines";
import { windowed } from "../sources";
import type { ByteRanges, Ending, ExchangeSink, Reread, Source, TraceSink } from "../types";
import { GarblingCheck } from "./garbling";
import { bodyPieces, rangeOf } from "./stored-body";
import type { Entry, ParsedEntry, Recorded, Syntax } from "./types";

const GARBLED =
  "Characters beyond ASCII look like UTF-8 read as Windows-1252. The recorder, not the server, probably garbled " +
  "them, because the answer names no charset. They are shown as the file holds them.";

/** Takes the entries that a recorder saved into the pipeline, each apart from the others. */
export class Recording {
  private otherCalls = 0;
  private firstOtherLine = 0;

  constructor(
    private readonly source: Source,
    private readonly sink: TraceSink,
    private readonly interpret: (entry: JsonObject) => Recorded,
    private readonly file: ByteRanges = windowed(source),
    /** The latest CORS preflight. A browser caches its answer, and sends no other for a while. */
    private preflight?: ResponseHead,
  ) {}

  async read(entriesOf: Syntax): Promise<void> {
    for await (const entry of entriesOf(this.source)) {
      await this.surviving(entry, "This entry was left out.", () => this.readEntry(entry));
    }
    if (this.otherCalls === 0) return;
    const calls = counted(this.otherCalls, "request");
    this.sink.skip(this.firstOtherLine, `Skipped ${calls} to unsupported endpoints.`);
  }

  /** Whether the step got to its end. */
  private async surviving({ line }: Entry, consequence: string, step: () => Promise<void>): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.sink.fail(line, `${consequence} ${error.message}`);
      return false;
    }
  }

  private async readEntry(entry: Entry): Promise<void> {
    const parsed = await entry.parse(this.file);
    const { value, isCut } = parsed;
    const recorded = this.interpret(asObject(value));
    const { method, url, requestHeaders, response, responseBody, startedAt } = recorded;
    if (isCut) this.sink.fail(entry.line, "The file stops inside this entry.");
    const isApiCall = apiOfUrl(url) !== undefined;
    if (isApiCall && method === "OPTIONS") this.preflight = structuredClone(response);
    if (method !== "POST" || !(isApiCall || RELAYED_RESPONSE.test(asText(responseBody.content)))) {
      const unsupported = method === "POST" ? unsupportedApiOfUrl(url) : undefined;
      if (unsupported) this.sink.fail(entry.line, `This request is to ${unsupported}, which Deltascope does not read.`);
      else if (!isCut && this.otherCalls++ === 0) this.firstOtherLine = entry.line;
      return;
    }
    const body = isApiCall ? await this.requestBody(entry, recorded) : undefined;
    // Copies, because text cut from the entry would keep all of it in memory.
    const [request, head] = structuredClone([{ method, url, headers: requestHeaders }, response] as const);
    const reread = this.rereader(entry);
    const exchange = this.sink.open({
      body: this.bodyOf(entry),
      reread: () => reread,
      delimited: true,
      lost: ["times"],
      line: entry.line,
      request: { ...request, body },
      startedAt,
      preflight: this.preflight,
    });
    if (head) exchange.respond(head);
    const isWhole = await this.readAnswer(entry, parsed, recorded, exchange);
    exchange.end(this.endingOf(entry, recorded, isWhole));
  }

  /** Whether the file holds all of it. */
  private async readAnswer(
    entry: Entry,
    { isCut, locate }: ParsedEntry,
    recorded: Recorded,
    exchange: ExchangeSink,
  ): Promise<boolean> {
    const { response, responseBody, guessedCharset } = recorded;
    const lineOf = locate(responseBody.content);
    const garbling = guessedCharset ? new GarblingCheck() : undefined;
    const reader = new BodyReader((frame) => {
      frame.line = lineOf(frame.line);
      garbling?.add(frame.data, frame.line);
      exchange.frame(frame);
    });
    let size = 0;
    const isRead = await this.surviving(entry, "The response is shown only in part.", async () => {
      for await (const piece of bodyPieces(responseBody, response?.headers)) {
        reader.push(piece);
        size += piece.length;
      }
    });
    const isWhole = isRead && !isCut;
    // A few letters left by a cut would be taken for a body of the wrong kind.
    if (isWhole || size > "event:".length) reader.end();
    if (garbling?.line) {
      exchange.lose("characters");
      this.sink.skip(garbling.line, GARBLED);
    }
    return isWhole;
  }

  private async requestBody(entry: Entry, { requestBody, requestHeaders }: Recorded): Promise<string | undefined> {
    let body = "";
    await this.surviving(entry, "The request's body was left out.", async () => {
      const bytes = await rangeOf(bodyPieces(requestBody, requestHeaders), 0, MAX_REQUEST_BYTES + 1);
      if (bytes.length > MAX_REQUEST_BYTES)
        throw new UserError(`It is over ${formatSize(MAX_REQUEST_BYTES)}, which is the limit.`);
      body = new TextDecoder().decode(bytes);
    });
    return body || undefined;
  }

  private endingOf({ line }: Entry, { ending, response, responseBody }: Recorded, isWhole: boolean): Ending {
    const isMissing = responseBody.content === undefined;
    if (isMissing && isWhole && response) this.sink.fail(line, "The recorder did not keep the body of this response.");
    // With no body to look at, a failure after the head may be the recorder's own.
    const outcome = !isWhole || (isMissing && response) ? "unrecorded" : ending?.outcome;
    return { ...ending, outcome: outcome ?? (response ? "complete" : "unrecorded") };
  }

  /** A method of its own, so that the function holds on to the entry and to nothing that was read from it. */
  private rereader(entry: Entry): Reread {
    const { preflight } = this;
    return (sink) => new Recording(this.source, sink, this.interpret, this.file, preflight).readEntry(entry);
  }

  private bodyOf(entry: Entry): ByteRanges {
    return windowed({
      read: async (offset, length) => {
        const { responseBody, response } = this.interpret(asObject((await entry.parse(this.file)).value));
        return rangeOf(upToDamage(bodyPieces(responseBody, response?.headers)), offset, length);
      },
    });
  }
}

/** The damage was reported when the file was loaded. */
async function* upToDamage(pieces: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  try {
    yield* pieces;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}
