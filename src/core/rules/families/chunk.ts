import { pluralize, quoted } from "../../util/words";
import { isStrayChoice, isTruncated } from "../completeness";
import { eachChoice, listOf, onFlaw, type Rule } from "../rule";

export const CHUNK_RULES: readonly Rule[] = [
  {
    id: "chunk/bad-shape",
    severity: "error",
    summary: "A payload has the wrong shape",
    breaks: "SDK accumulators, and clients that check a schema.",
    advice:
      "Have the server send the API's types: choices as an array, even an empty one, and content as a string or null.",
    culprit: "server",
    replaces: ["text/empty"],
    check(exchange) {
      const ofChoices = eachChoice(({ flaws }) => {
        const flaw = flaws.get("bad-shape");
        return (
          flaw && { event: flaw.event, member: flaw.detail.split(" ")[0], message: `In the payload, ${flaw.detail}.` }
        );
      });
      const ofPayload = onFlaw("bad-shape", ({ detail }) => `In the event, ${detail}.`);
      return [...listOf(ofPayload(exchange)), ...listOf(ofChoices(exchange))];
    },
  },
  {
    id: "chunk/id-changed",
    severity: "warning",
    summary: "The id changes within a stream",
    breaks: "Accumulators keyed on the id, such as openai-go's, drop chunks.",
    advice: "Make the id once for each request, not for each chunk.",
    culprit: "server",
    member: "id",
    check: onFlaw(
      "id-changed",
      ({ detail }, { id }) => `The stream began with the id ${quoted(id)}, and this chunk has ${quoted(detail)}.`,
    ),
  },
  {
    id: "chunk/role-missing",
    severity: "error",
    summary: "Output comes before any role",
    breaks: "The Node SDK throws; LangChain.js loses the calls.",
    advice: 'Send role: "assistant" in the first delta of each choice.',
    culprit: "server",
    needs: ["events"],
    check: eachChoice((choice, exchange) => {
      const { firstOutputEvent: event, roleEvent, firstFinish } = choice;
      if (!exchange.api.hasRoles || event === undefined || (roleEvent ?? Infinity) <= event) return undefined;
      const mayBeLost = (exchange.flaws.get("lost-data")?.event ?? Infinity) <= event;
      // A few pasted chunks may come from anywhere in a stream.
      if (mayBeLost || isStrayChoice(choice, exchange) || (exchange.hasLost("framing") && !firstFinish))
        return undefined;
      if (roleEvent === undefined)
        return { event, message: 'The choice delivers output, and never has role: "assistant".' };
      return {
        event,
        severity: "warning",
        message: `The choice delivers output here, and its role only at event ${roleEvent}.`,
      };
    }),
  },
  {
    id: "chunk/choice-index",
    severity: "error",
    summary: "A choice has a wrong index",
    breaks: "Accumulators split one answer into several.",
    advice:
      "Number choices from 0, one for each answer asked for. Gateways sometimes pass on a content block's index here.",
    culprit: "server",
    member: "index",
    needs: ["envelope"],
    check: eachChoice((choice, exchange) => {
      const flaw = choice.flaws.get("choice-index");
      // People leave the index out when they shorten a response.
      if (flaw?.detail.endsWith("absent") && exchange.isPasted) return undefined;
      if (flaw) return { event: flaw.event, message: `A choice is misnumbered: ${flaw.detail}.` };
      if (!isStrayChoice(choice, exchange)) return undefined;
      return {
        event: choice.event,
        message: `Choice ${choice.index} never gets a role or a finish, so its deltas belong to another.`,
      };
    }),
  },
  {
    id: "chunk/several-choices",
    severity: "info",
    summary: "A stream has several choices",
    breaks: "Clients that read only choices[0] of each chunk, such as the AI SDK, mix their texts.",
    advice: "Sort the deltas by their choice's index, or send one request for each answer.",
    culprit: "request",
    member: "index",
    check(exchange) {
      const { stream, output, expectedChoices } = exchange;
      const second = output.choices[1];
      if (!stream || !second || expectedChoices === 1 || isStrayChoice(second, exchange)) return undefined;
      return { event: second.event, message: `The stream carries ${output.choiceCount} choices.` };
    },
  },
  {
    id: "chunk/fewer-choices",
    severity: "warning",
    summary: "There are fewer choices than were asked for",
    breaks: "Code that samples several answers gets fewer, or indexes past the end.",
    advice: "This server ignores n or a list of prompts. Send one request for each answer.",
    culprit: "server",
    needs: ["request", "envelope", "ending"],
    check(exchange) {
      const { ending, expectedChoices = 0, output, flaws, frames } = exchange;
      const count = output.choiceCount;
      if (!ending || count === 0 || count >= expectedChoices) return undefined;
      if (flaws.has("server-error") || isTruncated(exchange) || exchange.hasGaps) return undefined;
      if (output.choices.some((choice) => choice.flaws.has("choice-index"))) return undefined;
      return {
        event: frames.count,
        message: `The request asks for ${expectedChoices} choices, and the answer has ${pluralize(count, "choice")}.`,
      };
    },
  },
];
