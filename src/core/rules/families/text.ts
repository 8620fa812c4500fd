import type { Choice, Exchange } from "../../exchange/model";
import type { DeltaTrack } from "../../exchange/track";
import { STRAY_MARKER } from "../../trace/importers/model-text";
import { quoted } from "../../util/words";
import { findMarkupFault } from "../blame";
import { endsInsideFrame, isComplete, isInterrupted, isTruncated } from "../completeness";
import { isBlank, parserAdvice, parseTrack } from "../leaks";
import { markupIn } from "../markup-scan";
import { atText, eachChoice, finishEvent, listOf, type Report, type Rule } from "../rule";
import { finalLoop, firstBrokenCharacter, resentDelta } from "../text-faults";

/** Room for the bytes of one character that was cut short. */
const CUT_CHARACTER = /^[\ufffd\p{Cs}]{1,4}$/u;

const SAVED_OR_SENT =
  "If the file was saved in another encoding, such as GBK or Windows-1252, save it as UTF-8. If it holds the bytes as they were sent, the server must hold incomplete UTF-8 back until the rest has come.";

const outputOf = ({ texts, calls }: Choice): DeltaTrack[] =>
  [...texts, ...calls.map(({ args }) => args)].filter((track) => track.deltaCount > 0);
const lastEventOf = (track: DeltaTrack): number => track.eventOf(track.deltaCount - 1);

export const TEXT_RULES: readonly Rule[] = [
  {
    id: "text/replacement-char",
    severity: "warning",
    summary: "A character is destroyed",
    breaks: "Emoji and CJK text.",
    advice:
      "Something decodes a token or a network read by itself. Hold incomplete UTF-8 back until the rest has come.",
    culprit: "server",
    needs: ["characters"],
    check(exchange) {
      const { sent, flaws, frames } = exchange;
      const broken = listOf(eachChoice(brokenCharacter)(exchange));
      const inText = broken.length > 0 && /\ufffd|\\ufffd/i.test(sent?.body ?? "") ? [] : broken;
      const invalid = flaws.get("invalid-utf8");
      if (!invalid || (invalid.event === frames.count && endsInsideFrame(exchange))) return inText;
      const reports = inText.length > 0 ? inText : [{ event: invalid.event, message: "" }];
      return reports.map((report) => ({
        ...report,
        message: `${report.message} The bytes of event ${invalid.event} are not valid UTF-8.`.trim(),
        // Without its HTTP head, a body may have been saved by an editor or a shell.
        ...(!exchange.response && { culprit: "unknown", advice: SAVED_OR_SENT }),
      }));
    },
  },
  {
    id: "text/repetition",
    severity: "warning",
    summary: "The output loops until it is cut",
    breaks: "Time and tokens burn until the limit.",
    advice: "Use the model's recommended sampling settings, not greedy decoding, and check the chat template.",
    culprit: "model",
    check: eachChoice((choice, exchange) => {
      const { ending } = exchange;
      if (!ending || !(isInterrupted(choice, exchange) || (ending.outcome === "cancelled" && !choice.firstFinish)))
        return undefined;
      const track = outputOf(choice)
        .sort((a, b) => lastEventOf(a) - lastEventOf(b))
        .at(-1);
      const loop = track && finalLoop(track);
      if (!loop) return undefined;
      const message = `Until the cut, the ${track.channel} repeats ${quoted(loop.unit)}.`;
      return {
        event: finishEvent(choice, exchange),
        message,
        span: { track, start: loop.start, end: track.text.length },
      };
    }),
  },
  {
    id: "text/resent",
    severity: "error",
    summary: "Text is sent more than once",
    breaks: "The answer shows several times over.",
    advice: "Have the server send only what is new in each delta.",
    culprit: "server",
    replaces: ["logprobs/mismatch", "format/violated", "text/repetition"],
    check: eachChoice(({ content, reasoning, blocks }, { ending }) => {
      for (const track of ending ? [reasoning, content] : []) {
        const resent = track && resentDelta(track);
        if (!resent) continue;
        // A later block may say the same again, as a cited passage does.
        const [before, last] = blocks.slice(-2);
        if (!resent.isCumulative && before?.kind === track.channel && last?.kind === track.channel) continue;
        const how = resent.isCumulative
          ? `Each ${track.channel} delta repeats all before it`
          : `The last ${track.channel} delta repeats all before it`;
        return atText(
          track,
          track.startOf(resent.delta),
          track.text.length,
          `${how}: ${quoted(track.textOf(resent.delta))}.`,
        );
      }
      return undefined;
    }),
  },
  {
    id: "text/broken-markup",
    severity: "warning",
    summary: "A model's raw text breaks its own format",
    breaks: "A server's parser drops the call, or leaves it in the content.",
    advice: "Check the chat template and the sampling settings, or constrain decoding.",
    culprit: "model",
    replaces: ["text/raw-markers"],
    check: eachChoice(({ content }, exchange) => {
      if (!content || !exchange.ending || !exchange.origin.rawModelText) return undefined;
      const parsed = parseTrack(content, exchange);
      const fault = findMarkupFault(parsed, exchange);
      if (!fault) {
        const { call } = markupIn(content, exchange);
        const isUnread = call && parsed.message.toolCalls.length === 0 && parsed.message.content.includes(call.text);
        return isUnread
          ? {
              ...atText(content, call.start, call.end, "No known parser reads the call that starts here."),
              culprit: "unknown",
            }
          : undefined;
      }
      const start = Math.min(fault.offset ?? 0, content.text.length - 1);
      const report = atText(content, start, start + 1, fault.message);
      const advice = "Check that all of the text was copied, and that no token limit or stop string cut it.";
      return fault.isMissingPart ? { ...report, culprit: "unknown", advice } : report;
    }),
  },
  {
    id: "text/sound-call",
    severity: "info",
    summary: "A model's raw text holds a well-formed call",
    breaks: "Agents, if the text reached them as content: the call then never runs.",
    advice: "Start the server with the tool parser for this model.",
    culprit: "unknown",
    check: eachChoice(({ content }, exchange) => {
      if (!content || !exchange.ending || !exchange.origin.rawModelText) return undefined;
      const parsed = parseTrack(content, exchange);
      const [call] = parsed.message.toolCalls;
      if (!call || findMarkupFault(parsed, exchange)) return undefined;
      const message = `The call to ${quoted(call.name)} is well formed. If a server sent this text as content, its tool parser missed it.`;
      return { event: 1, message, advice: parserAdvice("tool", content, exchange) };
    }),
  },
  {
    id: "text/raw-markers",
    severity: "info",
    summary: "A model's raw text holds reasoning tags or template tokens",
    breaks: "Chat windows and JSON parsers, if the text reached them as content.",
    advice:
      'Check that the server or the client has a parser for these tags. "deltascope record" shows what the server sent.',
    culprit: "unknown",
    check: eachChoice(({ content }, exchange) => {
      if (!content || !exchange.ending || !exchange.origin.rawModelText) return undefined;
      const text = content.text.toString();
      const tag =
        /<\/?(?:think(?:ing)?|thought|reasoning|tool_call)>|\[\/?THINK\]/.exec(text) ?? STRAY_MARKER.exec(text);
      const { toolCalls, reasoning, content: rest } = parseTrack(content, exchange).message;
      if (!tag || toolCalls.length > 0) return undefined;
      const unread = STRAY_MARKER.exec(rest)?.[0];
      const message = [
        `The text holds the marker ${quoted(tag[0])}. If a server sent this text as content, no ${reasoning ? "reasoning " : ""}parser took it out.`,
        unread &&
          `Even after parsing, ${quoted(unread)} is left in the content, so the output does not follow its format.`,
      ];
      const report = atText(content, tag.index, tag.index + tag[0].length, message.filter(Boolean).join(" "));
      return { ...report, advice: parserAdvice("reasoning", content, exchange) };
    }),
  },
  {
    id: "text/empty",
    severity: "warning",
    summary: "The answer is empty",
    breaks: "It hides a context overflow or a dropped call.",
    advice:
      "Compare the prompt's length with the context, and look at the raw output for a call that the parser dropped.",
    culprit: "unknown",
    replaces: ["format/violated"],
    check(exchange) {
      const { ending, api, output, recognised, flaws, frames, request } = exchange;

      if (!ending || api.rawText || request?.stop.length) return undefined;
      if (output.choiceCount > 0) return eachChoice(emptyChoice)(exchange);
      const isExplained =
        flaws.has("server-error") || isTruncated(exchange) || exchange.hasGaps || exchange.hasLost("ending");
      return recognised && !isExplained
        ? { event: frames.count, message: "The answer has no choice at all." }
        : undefined;
    },
  },
];

function brokenCharacter(choice: Choice, exchange: Exchange): Report | undefined {
  const reports = outputOf(choice).flatMap((track) => {
    const at = firstBrokenCharacter(track);
    if (at === undefined || (CUT_CHARACTER.test(track.text.slice(at, at + 5)) && !isComplete(choice, exchange)))
      return [];
    const near = quoted(track.text.slice(Math.max(0, at - 20), at + 10));
    return [atText(track, at, at + 1, `There is a broken character in the ${track.channel}: ${near}.`)];
  });
  return reports.sort((a, b) => a.event - b.event)[0];
}

function emptyChoice(choice: Choice, exchange: Exchange): Report | undefined {
  const { firstFinish, texts, calls, otherOutputs } = choice;
  if (firstFinish?.meaning !== "stop" || calls.length > 0 || otherOutputs.size > 0) return undefined;
  if (!isComplete(choice, exchange) || !texts.every(isBlank)) return undefined;
  return {
    event: firstFinish.event,
    message: `The answer finishes with "${firstFinish.said}", and has no content, reasoning or call.`,
  };
}
