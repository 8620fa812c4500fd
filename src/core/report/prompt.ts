import { type Exchange, renderedPromptOf } from "../exchange/model";
import { pluralize } from "../util/words";
import { codeBlock } from "./markup";

/** Issue trackers take about 65,000 characters. Of a longer prompt, this many are kept at each end. */
const KEPT_CHARACTERS = 12_000;

/** The part of a Markdown report that shows the rendered prompt, if the exchange has one. */
export function promptSections(exchange: Exchange): string[] {
  const { text, source, previous } = renderedPromptOf(exchange) ?? {};
  if (text === undefined) return [];
  const omitted = text.length - 2 * KEPT_CHARACTERS;
  const shown =
    omitted > 0
      ? [
          codeBlock(text.slice(0, KEPT_CHARACTERS)),
          `The report leaves out ${pluralize(omitted, "character")} here.`,
          codeBlock(text.slice(-KEPT_CHARACTERS)),
        ]
      : [codeBlock(text)];
  return ["### Rendered prompt", source as string, ...shown, ...(previous ? [codeBlock(previous.summary)] : [])];
}
