import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { credentialsIn, MASK } from "../trace/credentials";
import { codingOf, type Decoder, decoderFor } from "../trace/decoder";
import { MEBIBYTE } from "../trace/lines";
import type { Header, NetworkRead, RequestRecord, ResponseHead } from "../trace/types";
import { UserError } from "../util/errors";

/** Other keys are placeholders such as `ollama`, which a model may well write. */
const MASKED = { inAnswer: /^(?=.*\d).{12}|^.{16}/, inError: /^.{4}/ };
const MAX_HELD_BYTES = MEBIBYTE;
const ENCODERS: Readonly<Record<string, (plain: Buffer) => Buffer>> = {
  gzip: gzipSync,
  deflate: deflateSync,
  br: brotliCompressSync,
};

/** The credentials of a request, in each spelling that a server might quote them in. The longest come first. */
export function secretsOf(request: RequestRecord, place: keyof typeof MASKED): string[] {
  const spellings = credentialsIn(request)
    .filter((secret) => MASKED[place].test(secret))
    .flatMap((secret) => [secret, secret.replaceAll("/", "\\/"), encodeURIComponent(secret)]);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

export function without(secrets: readonly string[], text: string): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}

/** Masks the credentials that an answer quotes, wherever its reads were cut. Other reads pass as they came. */
export class EchoFilter {
  readonly headers: Header[];
  private readonly secrets: string[];
  private readonly decode: Decoder | undefined;
  private readonly encode: ((plain: Buffer) => Buffer) | undefined;
  /** Reads that may end inside a credential. `text` is Latin-1, which keeps every byte as it is. */
  private held: (NetworkRead & { text: string })[] = [];
  private size = 0;

  constructor(
    request: RequestRecord,
    { status, headers }: ResponseHead,
    private readonly onRead: (read: NetworkRead) => void,
  ) {
    const keys = secretsOf(request, "inAnswer");
    this.headers = headers.map(([name, value]) => [name, without(keys, value)]);
    const isError = status >= 300;
    const encode = ENCODERS[codingOf(headers) ?? ""];
    this.secrets = isError ? secretsOf(request, "inError") : keys;
    // An error that cannot be looked into is not kept; an answer is.
    this.decode = isError || encode ? decoderFor(headers) : undefined;
    this.encode = isError ? encode : undefined;
  }

  /** Throws a UserError where the rest of the body must not be stored. */
  push(read: NetworkRead): void {
    if (this.secrets.length === 0) {
      this.onRead(read);
      return;
    }
    this.held.push({ ...read, text: (this.decode?.(read.bytes) ?? read.bytes).toString("latin1") });
    this.size += read.bytes.length;
    // A compressed error is held whole, so that it can be compressed anew.
    if (!this.encode) this.release(this.begunSecretLength(this.mask()));
    else if (this.size > MAX_HELD_BYTES)
      throw new UserError(`The compressed error is over ${MAX_HELD_BYTES / MEBIBYTE} MiB, and was not kept.`);
  }

  end(): void {
    this.mask();
    this.release(0);
  }

  /** Returns the text of the held reads. */
  private mask(): string {
    const original = this.held.map(({ text }) => text).join("");
    const text = without(this.secrets, original);
    if (text === original) return text;
    if (this.decode && !this.encode)
      throw new UserError("The compressed answer quotes a credential, so the rest of it was not kept.");
    const plain = Buffer.from(text, "latin1");
    this.held = [{ time: (this.held.at(-1) as NetworkRead).time, bytes: this.encode?.(plain) ?? plain, text }];
    return text;
  }

  /** How much of the text's end could be the start of a credential. */
  private begunSecretLength(text: string): number {
    let longest = 0;
    for (const secret of this.secrets) {
      const first = secret[0] as string;
      let at = text.indexOf(first, text.length - secret.length + 1);
      while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
      if (at >= 0) longest = Math.max(longest, text.length - at);
    }
    return longest;
  }

  /** Lets go of all reads but those that hold the last `kept` characters. */
  private release(kept: number): void {
    let count = this.held.length;
    for (let length = 0; length < kept; count--) length += this.held[count - 1]?.text.length ?? kept;
    for (const { time, bytes } of this.held.splice(0, count)) this.onRead({ time, bytes });
  }
}
