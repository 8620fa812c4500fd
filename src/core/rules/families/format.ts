import { describeFault, scanJson } from "../../json/scanner";
import { quoted } from "../../util/words";
import { checkContent } from "../argument-checks";
import { isComplete } from "../completeness";
import { atText, eachChoice, finishEvent, type Rule } from "../rule";
import { describeViolations } from "./args";

export const FORMAT_RULES: readonly Rule[] = [
  {
    id: "format/violated",
    severity: "error",
    summary: "The content is not the JSON that was asked for",
    breaks: "The SDKs' parse() and its kin throw.",
    advice:
      "This server does not enforce the format. Switch on its structured output, or validate and retry in the client.",
    culprit: "server",
    check: eachChoice((choice, exchange) => {
      const format = exchange.request?.jsonFormat;
      const { content, calls, refusal, firstFinish, otherOutputs, answerStart } = choice;
      const isElsewhere =
        calls.length > 0 ||
        refusal ||
        firstFinish?.meaning === "tool_calls" ||
        ((content?.text.length ?? 0) === answerStart && otherOutputs.size > 0);
      if (!format || isElsewhere || !isComplete(choice, exchange)) return undefined;
      const text = content?.text.slice(answerStart) ?? "";
      const { status, fault } = scanJson(text);
      if (content && fault) {
        const message = `JSON was asked for, and the content is not JSON: ${describeFault(fault)}, in ${quoted(text.slice(Math.max(0, fault.offset - 20)))}.`;
        return atText(content, answerStart + fault.offset, answerStart + fault.offset + 1, message);
      }
      if (!content || status !== "complete") {
        return {
          event: finishEvent(choice, exchange),
          message: `JSON was asked for, and the content is ${status === "open" ? "unfinished" : "empty"}.`,
        };
      }
      const { violations, warnings } = checkContent(content, format.schema, answerStart);
      const [first] = violations;
      if (!first && warnings[0]) {
        const at = answerStart + warnings[0].offset;
        const note = atText(content, at, at + 1, `In the content, ${describeViolations(warnings)}`);
        return { ...note, severity: "info", culprit: "model", advice: "Validate and retry in the client." };
      }
      if (!first) return undefined;
      const report = atText(
        content,
        answerStart + first.offset,
        answerStart + first.offset + 1,
        `The content breaks the schema: ${describeViolations(violations)}`,
      );
      return format.strict
        ? report
        : {
            ...report,
            severity: "warning",
            culprit: "model",
            advice: "Set strict: true, or validate and retry in the client.",
          };
    }),
  },
];
