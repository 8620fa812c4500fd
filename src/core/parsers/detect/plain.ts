/** Signs of a model's output in text that has no markup. */

/** How reasoning models begin to think, and how no answer begins. */
export const REASONING_START =
  /^\s{0,9}(?:(?:Here's a )?[Tt]hinking [Pp]rocess:|(?:Okay|Alright|Hmm|So|First),? (?:so |let's see\. )?[Tt]he user\b|The user (?:is asking|asks|just said|wants me to)\b|(?:Okay|Alright), (?:so )?I (?:need to|have to|am trying to) figure out|The user (?=.{1,300}[.!?'"]\s+(?:So )?(?:I (?:need to|should)|We (?:need to|should)|Let me)\b)\w+|We need to (?:answer|respond|produce|parse the user)|(?:好的|嗯)，(?:用户|我现在需要))/;

/** Tokens that a server writes again and again when its numbers overflow. */
const TOKEN_LOOP = /([!G@])\1{19,}\s*$|(<pad>|<unk>|\[PAD\d{0,6}\])(?: ?\2){4}|(<unused\d{1,4}>)(?:\s?\3){2}/;
const PHRASE_LOOP = /((?: \p{L}[\p{L}.,'-]{0,20}){1,8}?|\p{sc=Han}[\p{sc=Han}，。]{0,12}?)\1{11}/u;
/** A sentence, again and again. In a printed string, its line breaks are escaped. */
const SENTENCE_LOOP = /(\p{Lu}[\p{L} ,'’-]{15,150}[.!?])(?:(?:\\n|\s){1,4}\1){5}/u;
const SEARCHED_CHARACTERS = 1000;

/** What is repeated near the end of a text. `isToken` if that is a token without meaning. */
export function findLoop(text: string): { unit: string; isToken: boolean } | undefined {
  const tail = text.slice(-SEARCHED_CHARACTERS);
  const token = TOKEN_LOOP.exec(tail)?.slice(1).find(Boolean);
  const unit = token ?? (PHRASE_LOOP.exec(tail) ?? SENTENCE_LOOP.exec(tail))?.[1];
  return unit === undefined ? undefined : { unit: unit.trim(), isToken: token !== undefined };
}

export function startsWithTokenLoop(start: string): boolean {
  return start.trimStart().search(TOKEN_LOOP) === 0;
}
