/** The fields that a validation library names in its error. */

import { formatPath } from "../json/tree";
import { asArray, parseJson } from "../json/values";

const ZOD_PATH = /"path":\s*(\[[^\]]{1,200}\])/;
/** A field's path, its fault and its value. */
const PYDANTIC_FIELD =
  /(?<=\s)([\w.]{1,100})\s{1,20}(?:\w{1,12} should|Field required|Extra inputs|Value error).{1,400}?\[type=(\w+), input_value=(.{1,200}?), input_type=/gm;
/** The same as a list of dicts, which FastAPI sends. */
const REQUEST_FIELD = /["']loc["']: ?[([]["']body["'], ?([^()[\]]{1,200})[)\]]/;
/** The first such dict's input, if that is a word or a number. */
const REJECTED_VALUE =
  /^(?:(?!["']input["']:).){0,8000}["']input["']: ?(["'][\w.-]{1,40}["']|-?\d[\d.]{0,20}|None|null)/s;
/** pydantic puts the member of a union into the path: a type at its end, or a message's role. */
const UNION_TAG = /, ?"(?:str|int|bool|\w+\[.*)"$|(?<=\d), ?"(?:system|user|assistant|tool|typed-dict)"(?=,)/g;
/** A list or an object that came as a string of JSON. */
export const STRINGIFIED_FIELD =
  /Input should be (?:a valid (?:list|dictionary|array)|an object).{0,80}input_value='[[{].{0,200}input_type=str/;
const JACKSON_STEP = /\[(?:"(\w+)"|(\d+))\]/g;
const MAX_FIELDS = 4;
/** How the decoders of Go, Rust, Kotlin, Swift, .NET, pydantic and Zod name a field and its fault, and how that is said. */
const DECODER_FAULTS: readonly [pattern: RegExp, sentence: string][] = [
  [
    /cannot unmarshal (\w+) into Go struct field \w*\.([\w.]{1,200})\s+of type ([\w.[\]*]{1,100})/,
    'A value at or inside "$2" is a JSON $1, and its reader takes only the type $3.',
  ],
  [/(?:Field '|missing field `?)(\w{1,100})(?:' is required for type|[`:]| at line)/, 'The field "$1" is missing.'],
  [
    /invalid type: (null|map|sequence|string|integer), expected (an? \w+)/,
    "A value has the type $1, where its reader expects $2.",
  ],
  [/Cannot coerce empty String \(""\) to `(?:[\w$]+\.){0,20}([\w$]+)`/, "A field of the type $1 is an empty string."],
  [/type=json_invalid, input_value=(.{2,200}?), input_type=/, "The text that was parsed is $1."],
  [/"unrecognized_keys",\s{0,20}"keys": ?\[\s{0,20}("\w{1,100}")/, "Its reader does not know the field $1."],
  [
    /keyNotFound\W.{0,40}?CodingKeys\(stringValue: "(\w{1,100})"/,
    'Its reader requires the field "$1", which is missing.',
  ],
  [/Missing required parameter: '([\w.[\]]{1,200})'/, 'The field "$1" is missing.'],
  [/unknown variant [`']([\w.-]{1,100})[`']/, 'Its reader does not know the value "$1".'],
  [/could not be converted to \S{1,200} Path: (\$\S{0,200})/, "It is at $1."],
];

/** A complaint that a standard role is not the one of some branch of a union. */
const OTHER_BRANCH =
  /\{["']type["']: ?["']literal_error["'], ?["']loc["']: ?[([][^)\]]{1,200}["']role["'][)\]],[^{}]{1,200}["']input["']: ?["'](?:system|user|assistant|tool)["'],[^{}]{0,200}\{[^{}]{1,200}\}[^{}]{0,200}\},\s{0,9}(?=\{)/g;

/** pydantic tries each kind of message, and lists why all of them fail. That the others have other roles is no fault. */
export function withoutOtherBranches(text: string): string {
  return text.replace(OTHER_BRANCH, "");
}

export function describeInvalidFields(text: string): string | undefined {
  const fields = Array.from(text.matchAll(PYDANTIC_FIELD), ([, path, fault, value]) =>
    fault === "missing" ? `${path} is missing` : `${path} is ${value}`,
  );
  if (fields.length > 0) return `In the data, ${[...new Set(fields)].slice(0, MAX_FIELDS).join(", ")}.`;
  for (const [pattern, sentence] of DECODER_FAULTS) {
    const [found] = pattern.exec(text) ?? [];
    if (found) return found.replace(pattern, sentence);
  }
  const chain = text.split("through reference chain: ")[1]?.slice(0, 2000).split(")")[0];
  if (chain?.includes("["))
    return `It is at ${formatPath(Array.from(chain.matchAll(JACKSON_STEP), ([, name, at]) => name ?? Number(at)))}.`;
  const inRequest = REQUEST_FIELD.exec(text)?.[1]?.replaceAll("'", '"');
  const steps = asArray(
    parseJson(inRequest ? `[${inRequest.replace(UNION_TAG, "")}]` : (ZOD_PATH.exec(text)?.[1] ?? "[]")),
  );
  const isPath = steps.length > 0 && steps.every((step) => typeof step === "string" || typeof step === "number");
  const value = inRequest && REJECTED_VALUE.exec(text)?.[1];
  return isPath ? `It is at ${formatPath(steps)}${value ? `, which is ${value}` : ""}.` : undefined;
}
