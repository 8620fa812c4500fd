import { apiOfUrl } from "../../apis";
import { unsupportedApiOfUrl } from "../../apis/foreign";
import { RELAYED_RESPONSE } from "../../apis/members";
import type { ResponseHead } from "../../http";
import { getHeaderValue } from "../../http";
import { NON_FINITE_NOTE } from "../../json/non-finite";
import { type Parsed, SharingParser } from "../../json/sharing-parser";
import { ESCAPED } from "../../json/syntax";
import { asObject, asText, type JsonObject } from "../../json/values";
import { UserError } from "../../util/errors";
import { yieldIfDue } from "../../util/event-loop";
import { formatSize, pluralize } from "../../util/words";
import { BodyReader } from "../body";
import { MAX_REQUEST_BYTES } from "../lines";
import { bufferReads } from "../sources";
import type { ByteRanges, Ending, ExchangeSink, Reread, Source, TraceSink } from "../types";
import { LongString } from "./long-string";
import { rangeOf, readBodyPieces } from "./stored-body";
import type { EntryReader, ParsedEntry, Recorded, RecordingEntry } from "./types";

/** A UTF-8 continuation byte, decoded as Windows-1252. */
const TRAIL = "[\\x80-\\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]";
const MISREAD_CHARACTER = new RegExp(`[\\xc2-\\xdb]${TRAIL}|[\\xe0-\\xef]${TRAIL}{2}|[\\xf0-\\xf4]${TRAIL}{3}`, "g");
const BEYOND_ASCII = /[\x80-\uffff]/;

/** Detects UTF-8 that was decoded as Windows-1252. One correct non-ASCII character rules that out. */
class GarblingCheck {
  private firstLine: number | undefined;
  private sawHealthy = false;

  /** Where garbled text first shows, if all of it is garbled. */
  get line(): number | undefined {
    return this.sawHealthy ? undefined : this.firstLine;
  }

  add(text: string, line: number): void {
    if (this.sawHealthy || !BEYOND_ASCII.test(text)) return;
    this.firstLine ??= line;
    this.sawHealthy = BEYOND_ASCII.test(text.replace(MISREAD_CHARACTER, ""));
  }
}

const GARBLED =
  "Non-ASCII characters look like UTF-8 that was decoded as Windows-1252. The recorder, not the server, probably " +
  "garbled them, because the response declares no charset. They are shown as they are in the file.";

/** Reads the entries that a recorder saved. An error in one entry does not affect the others. */
export class RecordingReader {
  private otherCalls = 0;
  private firstOtherLine = 0;

  constructor(
    private readonly source: Source,
    private readonly sink: TraceSink,
    private readonly interpret: (entry: JsonObject) => Recorded,
    private readonly file: ByteRanges = bufferReads(source),
    /** The latest CORS preflight. A browser caches the response, and sends no other preflight for a while. */
    private preflight?: ResponseHead,
    private readonly bodies = new SharingParser(ESCAPED),
  ) {}

  async read(entriesOf: EntryReader): Promise<void> {
    for await (const entry of entriesOf(this.source)) {
      await this.tryStep(entry, "This entry was skipped.", () => this.readEntry(entry));
    }
    if (this.otherCalls === 0) return;
    const calls = pluralize(this.otherCalls, "request");
    this.sink.skip(this.firstOtherLine, `Skipped ${calls} to unsupported endpoints.`);
  }

  /** Runs a step, reports a UserError from it, and returns whether it succeeded. */
  private async tryStep({ line }: RecordingEntry, consequence: string, step: () => Promise<void>): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.sink.fail(line, `${consequence} ${error.message}`);
      return false;
    }
  }

  private async readEntry(entry: RecordingEntry): Promise<void> {
    await yieldIfDue();
    const parsed = await entry.parse(this.file);
    await yieldIfDue();
    const { value, isTruncated } = parsed;
    const recorded = this.interpret(asObject(value));
    const { method, url, requestHeaders, response, responseBody, startedAt } = recorded;
    if (isTruncated) this.sink.fail(entry.line, "The trace is truncated inside this entry.");
    const api = apiOfUrl(url);
    const contentType = getHeaderValue(response?.headers ?? [], "content-type") ?? "";
    const isApiCall = api !== undefined && (api.confirmsCall?.(url, contentType, asText(responseBody.content)) ?? true);
    if (api && method === "OPTIONS") this.preflight = structuredClone(response);
    if (method !== "POST" || !(isApiCall || RELAYED_RESPONSE.test(asText(responseBody.content)))) {
      const unsupported = method === "POST" ? unsupportedApiOfUrl(url) : undefined;
      if (unsupported)
        this.sink.fail(entry.line, `This request is to ${unsupported}, which Deltascope does not support.`);
      else if (!isTruncated && this.otherCalls++ === 0) this.firstOtherLine = entry.line;
      return;
    }
    if (parsed.hasNonFinite) this.sink.skip(entry.line, NON_FINITE_NOTE);
    const body = isApiCall ? await this.requestBody(entry, recorded) : undefined;
    // Copy the values, because a substring would keep the entire entry in memory.
    const [request, head] = structuredClone([{ method, url, headers: requestHeaders }, response] as const);
    const reread = this.rereader(entry);
    const exchange = this.sink.open({
      body: this.bodyOf(entry),
      reread: () => reread,
      delimited: true,
      lost: ["times"],
      line: entry.line,
      request: { ...request, body: body?.text },
      parsedBody: body?.value,
      startedAt,
      preflight: this.preflight,
    });
    if (head) exchange.respond(head);
    const isComplete = await this.readResponse(entry, parsed, recorded, exchange);
    exchange.end(this.endingOf(entry, recorded, isComplete));
  }

  /** Reads the response body, and returns whether the file contains all of it. */
  private async readResponse(
    entry: RecordingEntry,
    { isTruncated, locate }: ParsedEntry,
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
    const isRead = await this.tryStep(entry, "Only part of the response is shown.", async () => {
      for await (const piece of readBodyPieces(responseBody, response?.headers)) {
        reader.push(piece);
        size += piece.length;
        await yieldIfDue();
      }
    });
    const isComplete = isRead && !isTruncated;
    // A body truncated after a few characters would be mistaken for the wrong format.
    if (isComplete || size > "event:".length) reader.end();
    if (garbling?.line) {
      exchange.lose("characters");
      this.sink.skip(garbling.line, GARBLED);
    }
    return isComplete;
  }

  private async requestBody(
    entry: RecordingEntry,
    { requestBody, requestHeaders }: Recorded,
  ): Promise<Partial<Parsed<JsonObject>>> {
    // Nearly every request is stored as the text that it is, and needs no detour through bytes.
    const { content, armour } = requestBody;
    const parsed = content instanceof LongString && !armour && (await content.parse(this.bodies, MAX_REQUEST_BYTES));
    if (parsed) return parsed;
    if (!armour && typeof content === "string" && content.startsWith("{") && 3 * content.length <= MAX_REQUEST_BYTES)
      return { text: content };
    let body = "";
    await this.tryStep(entry, "The request body was skipped.", async () => {
      const bytes = await rangeOf(readBodyPieces(requestBody, requestHeaders), 0, MAX_REQUEST_BYTES + 1);
      if (bytes.length > MAX_REQUEST_BYTES)
        throw new UserError(`It is larger than the limit of ${formatSize(MAX_REQUEST_BYTES)}.`);
      body = new TextDecoder().decode(bytes);
    });
    return { text: body || undefined };
  }

  private endingOf(
    { line }: RecordingEntry,
    { ending, response, responseBody }: Recorded,
    isComplete: boolean,
  ): Ending {
    const isMissing = responseBody.content === undefined;
    if (isMissing && isComplete && response)
      this.sink.fail(line, "The recorder did not store the body of this response.");
    // Without a body, a failure after the headers may have been caused by the recorder itself.
    const outcome = !isComplete || (isMissing && response) ? "unrecorded" : ending?.outcome;
    return { ...ending, outcome: outcome ?? (response ? "complete" : "unrecorded") };
  }

  /** This is a separate method so that the closure retains only the entry, and nothing that was read from it. */
  private rereader(entry: RecordingEntry): Reread {
    const { preflight } = this;
    return (sink) =>
      new RecordingReader(this.source, sink, this.interpret, this.file, preflight, this.bodies).readEntry(entry);
  }

  private bodyOf(entry: RecordingEntry): ByteRanges {
    return bufferReads({
      read: async (offset, length) => {
        const { responseBody, response } = this.interpret(asObject((await entry.parse(this.file)).value));
        return rangeOf(upToDamage(readBodyPieces(responseBody, response?.headers)), offset, length);
      },
    });
  }
}

/** Yields pieces until one is damaged. The damage was already reported when the file was loaded. */
async function* upToDamage(pieces: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  try {
    yield* pieces;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}
