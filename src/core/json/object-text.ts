import { UserError } from "../util/errors";
import { describeFault, scanned } from "./scanner";
import { isObject, parseJson } from "./values";

/** The text of a file that must be one JSON object. */
export function objectText(bytes: Uint8Array, name: string): string {
  const text = new TextDecoder().decode(bytes);
  if (isObject(parseJson(text))) return text;
  const { fault, status } = scanned(text);
  if (!fault) throw new UserError(`${name} ${status === "open" ? "stops inside its JSON" : "holds no JSON object"}.`);
  const lines = text.slice(0, fault.offset).split("\n");
  const position = `line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`;
  throw new UserError(`${name} is not JSON at ${position}: ${describeFault(fault)}.`);
}
