import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";
import { utf8fromStringLoose, utf8toString, utf8toStringLoose } from "@exodus/bytes/utf8.js";
import { UserError } from "./errors";

export const MEBIBYTE = 1024 * 1024;
export const NO_BYTES: Uint8Array = new Uint8Array();

export const encodeUtf8: (text: string) => Uint8Array = utf8fromStringLoose;
/** Invalid bytes become U+FFFD. */
export const decodeUtf8: (bytes: Uint8Array) => string = utf8toStringLoose;
/** One character per byte, so offsets in the text are offsets in the bytes. */
export const decodeLatin1: (bytes: Uint8Array) => string = latin1toString;
export const encodeLatin1: (text: string) => Uint8Array = latin1fromString;

/** Undefined if the bytes are not valid UTF-8. */
export function decodeStrictUtf8(bytes: Uint8Array): string | undefined {
  try {
    return utf8toString(bytes);
  } catch {
    return undefined;
  }
}

/** The encoding of a saved file: the one its byte order mark names, or else UTF-8. */
export function encodingOf(bytes: Uint8Array): string {
  return getBOMEncoding(bytes) ?? "utf-8";
}

/** Judges a decoded file by its start. A log may have a stray NUL, or a run of them where it was rotated. */
export function isBinary(text: string): boolean {
  if (!text.slice(0, 512).includes("\0")) return false;
  const start = text.replace(/^\0+(?=[^\0])/, "").slice(0, 512);
  if (!/[^\0]/.test(start)) return start !== "";
  // White space and the escape that starts a colour code are usual in text.
  const signs = start.match(/\0+|\ufffd|(?!\s|.\[)\p{Cc}/gu)?.length ?? 0;
  return signs > Math.max(1, start.length / 64);
}

export function describeBadEncoding(subject: string, encoding = "utf-8"): string {
  return `${subject} is not valid ${encoding.toUpperCase()}. It may be saved in another encoding, such as GBK or Windows-1252. Save it as UTF-8.`;
}

/** The text of a saved file, without its byte order mark. Throws a UserError if the bytes are invalid. */
export function decodeFile(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(describeBadEncoding(name, encodingOf(bytes)));
  }
}

export function encodeBase64(bytes: Uint8Array): string {
  return btoa(decodeLatin1(bytes));
}

/** Undefined if the text is not base64. */
export function decodeBase64(text: string): Uint8Array | undefined {
  try {
    return encodeLatin1(atob(text.replaceAll("-", "+").replaceAll("_", "/")));
  } catch {
    return undefined;
  }
}

export function concatBytes(pieces: readonly Uint8Array[]): Uint8Array {
  if (pieces.length === 1) return pieces[0] as Uint8Array;
  const all = new Uint8Array(pieces.reduce((size, { length }) => size + length, 0));
  let at = 0;
  for (const piece of pieces) {
    all.set(piece, at);
    at += piece.length;
  }
  return all;
}

/** Making a buffer takes longer than filling a short one. */
const scratch = new Uint8Array(2048);

/** Decodes UTF-8 that was read as Latin-1. */
export function decodeLatin1AsUtf8(text: string): string {
  return /[\x80-\xff]/.test(text) ? decodeUtf8(viewLatin1(text)) : text;
}

/** Like `encodeLatin1`, but the result holds only until the next call. */
export function viewLatin1(text: string): Uint8Array {
  if (text.length > scratch.length) return encodeLatin1(text);
  for (let at = 0; at < text.length; at++) scratch[at] = text.charCodeAt(at);
  return scratch.subarray(0, text.length);
}
