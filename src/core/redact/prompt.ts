import {
  ECHOED_PROMPT,
  FREE_FORM_MEMBER,
  isTemplateText,
  isToolData,
  PROMPT_MEMBERS,
  STRUCTURE_MEMBER,
} from "../apis/members";
import { replaceValues, visitStrings } from "../json/edit";
import { decodeString } from "../json/members";
import type { JsonPath } from "../json/tree";
import { isObject, parseJson } from "../json/values";

const LEFT_OUT = "[left out]";

/** Words that error messages use themselves. One of them alone gives nothing of a prompt away. */
const ERROR_WORDS = new Set(
  `a after all allowed an and any are argument arguments array as at bad be before body but by call calls can cannot
  content context could dict dictionary does empty error errors exceeds expected extra failed field for format found from
  function got has have however id in index input instead int integer internal invalid is it item json key length limit
  list loc long match max maximum message messages missing model more msg must name no none not null number object of on
  one only or parameter parse please prompt reduce request requested required result role schema server should str string
  support supported template text than that the this to token tokens too tool tools type unexpected unknown unsupported use
  valid validation value was with you your`.split(/\s+/),
);

/** An ideograph counts as a word. Escapes are read as the characters they stand for. */
const WORD =
  /\\+[nrtbf]|(?:\\+(?:u\p{AHex}{4}|U\p{AHex}{8}|x\p{AHex}{2}))+|\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{M}\p{N}\p{So}])+/gu;
/** A prompt's text where an error prints the request, as JSON or as Python does. */
const PRINTED_PROMPT =
  /\b(?:content|text|input|input_value|prompt|instructions)\\*['"]?\s?[:=]\s?\\*(['"])(.*?)(?:\\*\1[,}\])]|$)/gs;

/** Takes the prompt's words out of a request, and out of whatever quotes it. */
export class PromptFilter {
  private readonly words = new Set<string>();
  /** Roles, ids and the names of tools, which stay. */
  private readonly identifiers: Set<string>;

  constructor(body: string, toolNames: readonly string[]) {
    this.identifiers = new Set(toolNames);
    const json = parseJson(body);
    if (!isObject(json)) this.learn(body);
    visitStrings(json, (text, path) => {
      if (isIdentifier(text, path)) this.identifiers.add(text);
      else if (PROMPT_MEMBERS.has(path[0]) || isTemplateText(text, path)) this.learn(text);
    });
  }

  /** Empties the prompt in a request or a frame, which may be cut off. Messages keep their roles and ids. */
  filterJson(json: string, isError = false): string {
    const opensPrompt = (key: string | number, depth: number): boolean =>
      (PROMPT_MEMBERS.has(key) && (depth === 0 || isError)) || ECHOED_PROMPT.test(String(key));
    return replaceValues(json, (source, path, kind) => {
      const start = path.findIndex(opensPrompt);
      const isPrompt = start >= 0 && !path.slice(0, start).some((key) => FREE_FORM_MEMBER.test(String(key)));
      // The keys of a call's arguments or of a tool's result may be names and paths.
      if (kind === "object" && isPrompt && (isToolData(path) || /^(args|arguments)$/.test(String(path.at(-1)))))
        return "{}";
      if (kind === "number") return isPrompt ? "0" : undefined;
      if (kind !== "string") return undefined;
      const text = decodeString(source);
      if (isIdentifier(text, path) || (path.at(-1) === "name" && this.identifiers.has(text))) return undefined;
      if ((isPrompt && text !== "") || isTemplateText(text, path))
        return JSON.stringify(path.at(-1) === "arguments" ? "{}" : LEFT_OUT);
      const filtered = isError ? this.filterText(text) : text;
      return filtered === text ? undefined : JSON.stringify(filtered);
    });
  }

  /** Leaves out the words of the prompt wherever an error message quotes them, whole, shortened or escaped. */
  filterText(text: string): string {
    for (const [, , printed = ""] of text.matchAll(PRINTED_PROMPT)) this.learn(printed);
    const words = [...text.matchAll(WORD)].filter(([word]) => !/^\\+\w$/.test(word));
    const isShared = words.map(({ 0: word, index }) => {
      // Pydantic shortens a long value in the middle of a word.
      const isTruncated = /\.\.\.|…/.test(text.slice(Math.max(0, index - 3), index + word.length + 3));
      return isTruncated || word.startsWith("\\") || this.words.has(word.toLowerCase());
    });
    const isPrivate = words.map(([word], at) => isShared[at] === true && !this.isCommon(word));
    // A common word belongs to a quotation if only words of the prompt lie between it and a private one.
    for (const order of [[...words.keys()], [...words.keys()].reverse()]) {
      let last = false;
      for (const at of order) {
        isPrivate[at] ||= last && isShared[at] === true;
        last = isPrivate[at] === true;
      }
    }
    let result = "";
    let copied = 0;
    for (const [at, { 0: word, index }] of words.entries()) {
      if (!isPrivate[at]) continue;
      const gap = text.slice(copied, index);
      if (!isPrivate[at - 1] || /['"{}[\]]/.test(gap)) result += gap + LEFT_OUT;
      copied = index + word.length;
    }
    return result + text.slice(copied);
  }

  /** Filters the quotations in a finding's message. Those of the request go entirely, except for names and ids. */
  filterQuotes(message: string, isOfRequest: boolean): string {
    return message.replace(/"(?:[^"\\]|\\.)*"/g, (quote) => {
      const text = decodeString(quote);
      return this.identifiers.has(text) ? quote : JSON.stringify(isOfRequest ? LEFT_OUT : this.filterText(text));
    });
  }

  private isCommon(word: string): boolean {
    return ERROR_WORDS.has(word.toLowerCase()) || this.identifiers.has(word);
  }

  private learn(text: string): void {
    for (const [word] of text.toLowerCase().matchAll(WORD)) this.words.add(word);
  }
}

/** A role, an id or a function's name. A participant's name is private. */
function isIdentifier(text: string, path: JsonPath): boolean {
  const isStructure =
    STRUCTURE_MEMBER.test(String(path.at(-1))) || (path.at(-1) === "name" && path.at(-2) === "function");
  return (
    isStructure &&
    /^[\w.:-]{1,128}$/.test(text) &&
    !isToolData(path) &&
    !path.some((key) => FREE_FORM_MEMBER.test(String(key)))
  );
}
