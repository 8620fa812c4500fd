import { describeFault, type JsonFault } from "../json/scanner";
import { CHARACTER_UNITS, characterAt, countCharacters } from "../util/characters";
import { memoize } from "../util/memo";
import type { Call } from "./model";

const countBefore = memoize(
  (_: Call, offset: number) => [offset],
  ({ args }, offset) => countCharacters(args.text.slice(0, offset)),
);

/** Where a call's arguments stop being JSON, in the characters that a person sees. `end` is in UTF-16 units. */
export function explainFault(call: Call, fault: JsonFault): { number: number; end: number; description: string } {
  const { offset } = fault;
  const character = characterAt(call.args.text.slice(offset, offset + CHARACTER_UNITS), 0);
  return {
    number: countBefore(call, offset) + 1,
    end: offset + character.length,
    description: describeFault({ ...fault, character }),
  };
}
