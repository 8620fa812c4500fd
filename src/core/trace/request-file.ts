import { describeFault, scanned } from "../json/scanner";
import { isObject, parseJson } from "../json/values";
import { UserError } from "../util/errors";

/** `NAME.request.json` for `NAME.sse`, `NAME.json` or any other `NAME.ext`. */
export function requestFileName(traceName: string): string | undefined {
  return /\.request\.json$/i.test(traceName) ? undefined : `${traceName.replace(/\.[^./\\]*$/, "")}.request.json`;
}

/** The text of a request body, which must be one JSON object. */
export function requestText(bytes: Uint8Array, name: string): string {
  const text = new TextDecoder().decode(bytes);
  if (isObject(parseJson(text))) return text;
  const { fault, status } = scanned(text);
  if (!fault) throw new UserError(`${name} ${status === "open" ? "stops inside its JSON" : "holds no JSON object"}.`);
  const lines = text.slice(0, fault.offset).split("\n");
  const position = `line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`;
  throw new UserError(`${name} is not JSON at ${position}: ${describeFault(fault)}.`);
}
