import { readdirSync, readFileSync } from "node:fs";
import { decodeUtf8 } from "../../../../src/core/util/bytes";
import { assembled, fixture, inspect, load } from "../../../support/inspect";
import { chatRequest, chunk, finish, role, sse, text } from "../../../support/streams";

export const read = (...path) => readFileSync(fixture(...path), "utf8");
export const namesIn = (folder, pattern) => readdirSync(fixture(folder)).filter((name) => pattern.test(name));

/** The report on some text, under a name that tells nothing. */
export const paste = (content, options = {}) => inspect(content, { name: "clipboard", ...options });
export const answers = (report) => report.exchanges.map(assembled);
export const contents = (report) => report.exchanges.map(({ choices }) => choices[0]?.content);
export const rulesOf = (report) => report.exchanges.flatMap(({ findings }) => findings.map(({ rule }) => rule));
export const reasons = (report) => report.skipped.map(({ line, reason }) => `${line}: ${reason}`).join("\n");

/** The chunks of a healthy answer with an id of its own. */
export const chunksOf = (id, ...words) =>
  [role(), ...words.map((word) => text(word)), finish("stop")].map((piece) => ({ ...piece, id }));
export const streamOf = (...words) => sse(...chunksOf("chatcmpl-1", ...words), "[DONE]");
export const lineOf = (delta) => `data: ${JSON.stringify(chunk(delta))}`;

export const URL = "http://localhost:8000/v1/chat/completions";
export const REQUEST = JSON.stringify(chatRequest());

export const harEntry = (content, { request, response, ...rest } = {}) => ({
  startedDateTime: "2026-01-01T00:00:00.000Z",
  request: { method: "POST", url: URL, headers: [], postData: { text: REQUEST }, ...request },
  response: { status: 200, headers: [], content: { mimeType: "text/event-stream", ...content }, ...response },
  timings: { send: 1, wait: 20, receive: 100 },
  ...rest,
});
export const har = (...entries) => JSON.stringify({ log: { version: "1.2", entries } }, null, 2);

export async function framesOf(exchange) {
  const events = Array.from({ length: exchange.frames.count }, (_, index) => index + 1);
  return Promise.all(events.map(async (event) => decodeUtf8(await exchange.frames.bytes(event))));
}

/** All that a user could be shown of a trace. */
export async function everythingShown(content) {
  const { exchanges } = await load(content, { name: "clipboard" });
  const kept = await Promise.all(exchanges.map(async (one) => [one.sent, one.response, await framesOf(one)]));
  return JSON.stringify([await paste(content), kept]);
}

/** A value as Python's repr prints it. */
export function python(value, className) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(value);
  if (typeof value === "string") {
    const quote = value.includes("'") && !value.includes('"') ? '"' : "'";
    const escaped = value
      .replaceAll("\\", "\\\\")
      .replaceAll(quote, `\\${quote}`)
      .replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
    return quote + escaped + quote;
  }
  if (Array.isArray(value)) return `[${value.map((item) => python(item, className)).join(", ")}]`;
  const members = Object.entries(value);
  if (className && members.length > 0 && members.every(([key]) => /^[a-z]\w*$/i.test(key)))
    return `${className}(${members.map(([key, member]) => `${key}=${python(member, className)}`).join(", ")})`;
  return `{${members.map(([key, member]) => `${python(key)}: ${python(member, className)}`).join(", ")}}`;
}

export const pythonBytes = (bytes) =>
  `b'${bytes.toString("latin1").replace(/[^ -~]|['\\]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`)}'`;
