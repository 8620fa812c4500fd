import { DONE } from "../../apis/members";
import type { Exchange } from "../../exchange/model";
import { HAS_NON_FINITE } from "../../json/non-finite";
import { quoted } from "../../util/words";
import { endsInsideFrame, hasWrongBody, isTruncated } from "../completeness";
import { explainError } from "../explain-error";
import { explainStatus } from "../http-status";
import type { Report, Rule } from "../rule";

const FRAMING_WORDS = { sse: "server-sent events with a data: prefix", json: "JSON Lines", array: "a JSON array" };

const CUT_ADVICE =
  'Either the rest was not copied, or the connection broke. "deltascope record" shows how a response ends.';

const NON_FINITE_ADVICE =
  "Send null or a finite number instead. Python's json.dumps writes NaN and Infinity unless allow_nan is False.";

/** What an HTTP error status adds to a report. */
function withStatus(exchange: Exchange, report: Report): Report {
  if (!exchange.response || !exchange.isHttpError) return report;
  const { cause, advice, culprit } = explainStatus(exchange.response, exchange.sent);
  return { ...report, message: `${cause} ${report.message}`, advice, culprit };
}

export const TRANSPORT_RULES: readonly Rule[] = [
  {
    id: "transport/missing-done",
    brokenByCut: "end",
    severity: "warning",
    summary: "The stream ends without [DONE] or message_stop",
    breaks: "Benchmarks and proxies wait for the marker. The Anthropic SDK throws.",
    advice: "End the stream with data: [DONE], or with message_stop in Messages.",
    culprit: "server",
    needs: ["framing", "ending"],
    check({ ending, stream, api, doneEvent, output, flaws, frames }) {
      if (!ending || !stream || !api.separateEndMarker || doneEvent !== undefined) return undefined;
      if (!output.allFinished || flaws.has("server-error")) return undefined;
      const cause = ending.message ? ` ${ending.message}` : "";
      return {
        event: frames.count,
        severity: api.endMarker === DONE ? "warning" : "error",
        message: `Every choice finished, but the stream ends without ${api.endMarker === DONE ? "data: " : ""}${api.endMarker}.${cause}`,
      };
    },
  },
  {
    id: "transport/after-done",
    severity: "warning",
    summary: "Data follows [DONE] or message_stop",
    breaks: "SDKs drop the data; simple loops choke on it.",
    advice: "Send the end marker once, as the last event.",
    culprit: "server",
    check({ flaws, doneEvent }) {
      const late = flaws.get("after-done");
      return (
        late && {
          event: late.event,
          message: `The stream ended at event ${doneEvent}, and ${quoted(late.detail)} follows.`,
        }
      );
    },
  },
  {
    id: "transport/bad-json",
    severity: "error",
    summary: "An event is not one JSON value",
    breaks: "Every SDK throws.",
    advice: "Look for a proxy or middleware that rewrites the stream and takes each network read for a whole event.",
    culprit: "server",
    needs: ["characters"],
    check(exchange) {
      const bad = exchange.flaws.get("bad-json");
      if (!bad || (bad.event === exchange.frames.count && endsInsideFrame(exchange))) return undefined;
      const more = bad.count > 1 ? ` ${bad.count - 1} more like it follow.` : "";
      const advice = bad.detail === HAS_NON_FINITE ? NON_FINITE_ADVICE : undefined;
      return { event: bad.event, message: `The event's data ${bad.detail}.${more}`, advice };
    },
  },
  {
    id: "transport/server-error",
    severity: "error",
    summary: "The server or a client library reports a failure",
    breaks:
      "The request fails. If the error is inside a stream, some clients show the incomplete response as a success.",
    advice: "Read the server's message, and its log. Have the client check every chunk for an error.",
    culprit: "server",
    member: "error",
    check(exchange) {
      const { flaws, isHttpError, frames, ending, response } = exchange;
      const error = flaws.get("server-error");
      if (error) return explainError(error, exchange);
      // An SDK that retries does not read the body of an error.
      if (!isHttpError || frames.count > 0 || ending?.outcome !== "cancelled") return undefined;
      return {
        event: 0,
        message: `The server responded with HTTP ${response?.status}, and the client did not read the body.`,
        culprit: "unknown",
      };
    },
  },
  {
    id: "transport/truncated",
    severity: "error",
    summary: "The response is missing or incomplete",
    breaks: "SDKs throw an error, and some proxies add a finish reason that the server never sent.",
    advice: "Look for a crash in the server's log, and for a time-out in any proxy between.",
    culprit: "server",
    replaces: ["transport/missing-done", "finish/missing"],
    check(exchange) {
      if (!isTruncated(exchange)) return undefined;
      const { frames, ending, api, response } = exchange;
      const event = frames.count;
      if (event === 0 && !response) {
        const advice = /certificate/.test(ending?.message ?? "")
          ? "Check the host name. For a private certificate authority, name its file in NODE_EXTRA_CA_CERTS."
          : "Check the address, and that the server is running.";
        return { event, message: ending?.message ?? "The server did not respond.", culprit: "unknown", advice };
      }
      const where = endsInsideFrame(exchange) ? "inside a JSON value" : `unfinished, without ${api.endMarker}`;
      // Without the connection's own account, the file may simply have been cut.
      const message = `${ending?.message ? `${ending.message} ` : ""}The body ends ${where}.`;
      return response ? { event, message } : { event, message, culprit: "unknown", advice: CUT_ADVICE };
    },
  },
  {
    id: "transport/wrong-body",
    severity: "error",
    summary: "The response is an error page, is empty, or has the wrong format",
    breaks: "Stream readers yield nothing; JSON parsers throw.",
    advice: "Check that the address is the API's, and that no proxy or login page responds instead.",
    culprit: "server",
    check(exchange) {
      const { foreign, frames, request, stream, output, flaws, api, framing = "sse" } = exchange;
      const other = flaws.get("other-api");
      if (other) {
        const message = `The request went to ${other.detail}, and the response has the format of ${api.route}.`;
        return {
          event: other.event,
          message,
          advice: "Look for a gateway that passes the response on without translating it.",
        };
      }
      if (hasWrongBody(exchange)) {
        const absent = exchange.isPasted ? "empty, or was not copied" : "empty";
        const found = foreign?.description ?? (frames.count > 0 ? "text with no data in it" : absent);
        return withStatus(exchange, { event: Math.min(1, frames.count), message: `The body is ${found}.` });
      }
      if (!request || output.choices.length === 0 || flaws.has("server-error") || exchange.hasLost("framing"))
        return undefined;
      const advice = "Look for a gateway that changes the stream setting.";
      if (stream && !api.framings.includes(framing)) {
        const wanted = FRAMING_WORDS[api.framings[0] ?? "sse"];
        return { event: 1, message: `The chunks come as ${FRAMING_WORDS[framing]}, and not as ${wanted}.`, advice };
      }
      // One line of JSON Lines looks like a complete response.
      const isOneLine = !stream && api.framings.includes("json");
      if (!exchange.ending || (request.stream ?? stream) === stream || isOneLine) return undefined;
      const message = stream
        ? "The request does not ask for a stream, and got one."
        : "The request has stream: true, but the response is one JSON object.";
      return { event: 1, message, advice };
    },
  },
];
