import { JsonScanner } from "../json/scanner";

export const JOINED_ADVICE =
  "Look at the deltas. Either the server sent the arguments again or gave two calls one index, or the client joined what it should have kept apart.";

/** Describes arguments in which a second JSON object follows the first. It follows "The arguments". */
export function describeJoinedValues(text: string): string | undefined {
  const scanner = new JsonScanner();
  const end = scanner.scan(text);
  const [first, rest] = [text.slice(0, end), text.slice(end)].map((part) => part.replace(/\s+/g, "")) as [
    string,
    string,
  ];
  if (!/^\{.*\}$/.test(first) || !rest.startsWith("{") || scanner.status !== "complete") return undefined;
  if (first === "{}") return "are an empty object and then a second object, as when a placeholder is kept";
  return rest.startsWith(first)
    ? "are the same JSON object more than once"
    : "are several JSON objects, one after another";
}
