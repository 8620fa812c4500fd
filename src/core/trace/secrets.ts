import { literalPattern } from "../util/words";
import { credentialsIn, MASK, maskHeaders, maskUrl } from "./credentials";
import type { ExchangeStart, Header, RequestRecord } from "./types";

const SHORTEST_SECRET = 4;
/** Local servers take any key, and a word such as `ollama` must not be masked in what the model writes. */
const UNMISTAKABLE = /^(?=.*\d)(?=.*[a-z]).{12,}$|^.{24,}$/i;
const REPORTS_ERROR = /"(?:error|detail)"\s*:\s*[{["]|"(?:type|object)"\s*:\s*"error"|^(?:event: ?)?error/m;
const OPENS_AS_PAYLOAD = /^\s*(?:[{[:]|data:|event:|id:|retry:)/;

const TOKEN = String.raw`(?=[\w.~+/=-]{0,64}\d)[\w~+/=-][\w.~+/=-]{5,}[\w=]`;
/** In each, the first group is kept and the rest is the credential. */
const CREDENTIALS = [
  /\b()(?:sk-|gsk_|xai-|hf_|pplx-|nvapi-|AIza)[\w-]{16,}/g,
  new RegExp(String.raw`\b((?:bearer|basic) )${TOKEN}`, "gi"),
  new RegExp(
    String.raw`((?:api[ _-]?key|token|secret|password)(?: provided| is)?\\?['"]? ?[:= ] ?\\?['"]?)${TOKEN}`,
    "gi",
  ),
  /((?:authorization|cookie|api-key): ?)[^'"\\\n]+/gi,
  /(\bcurl .{0,2000}?(?:-u ?|--user |-b |--cookie )['"]?)[^\s'"\\]+/g,
];

/** Masks whatever looks like a credential in free text, such as an error message. */
export function hideCredentials(text: string): string {
  const masked = CREDENTIALS.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), text);
  return masked.replace(/\bhttps?:\/\/[^\s'"\\]+/g, maskUrl);
}

/** The credentials that an exchange's request carries, so that they can be masked wherever else they turn up. */
export class Secrets {
  private readonly unmistakable: string[];
  private readonly others: string[];

  constructor(request: RequestRecord = {}) {
    const values = credentialsIn(request)
      .filter((value) => value.length >= SHORTEST_SECRET)
      .sort((a, b) => b.length - a.length);
    this.unmistakable = values.filter((value) => UNMISTAKABLE.test(value));
    this.others = values.filter((value) => !UNMISTAKABLE.test(value));
  }

  /** Masks what cannot be anything but one of the credentials. */
  hide(text: string): string {
    let masked = text;
    for (const secret of this.unmistakable) masked = masked.replaceAll(secret, MASK);
    return masked;
  }

  /** For a frame, which is searched harder if it reports an error or is no payload at all. */
  hideInFrame(text: string, isRefusal: boolean): string {
    if (!isRefusal && OPENS_AS_PAYLOAD.test(text) && !REPORTS_ERROR.test(text)) return this.hide(text);
    const asWord = (secret: string): RegExp => new RegExp(`(?<!\\w)${literalPattern(secret)}(?!\\w)`, "g");
    return hideCredentials(this.others.reduce((rest, secret) => rest.replace(asWord(secret), MASK), this.hide(text)));
  }

  hideInHeaders(headers: readonly Header[]): Header[] {
    return maskHeaders(headers).map(([name, value]) => [name, this.hide(value)]);
  }

  /** The same start, with the request's body masked, and each frame as it is read back. */
  guard(start: ExchangeStart, isRefusal: () => boolean): ExchangeStart {
    const { request, body } = start;
    const read = async (offset: number, length: number): Promise<Buffer> => {
      // One character a byte, so that bytes that are not UTF-8 come through unchanged.
      const text = (await body.read(offset, length)).toString("latin1");
      return Buffer.from(this.hideInFrame(text, isRefusal()), "latin1");
    };
    return {
      ...start,
      body: { read },
      request: request?.body ? { ...request, body: this.hide(request.body) } : request,
    };
  }
}
