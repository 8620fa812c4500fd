/** What a person sees as one character: a flag, or a code point with its accents, skin tone and joined emoji. */
const CHARACTER = /\p{RI}\p{RI}|\r\n|.(?:\p{M}|\p{EMod}|\u200d\p{ExtPict}?)*/suy;
/** The most UTF-16 units that one character is taken to have. */
export const CHARACTER_UNITS = 64;

/** The character that starts at an offset. `Intl.Segmenter` takes quadratic time on Node.js 20. */
export function characterAt(text: string, offset: number): string {
  CHARACTER.lastIndex = 0;
  return CHARACTER.exec(text.slice(offset, offset + CHARACTER_UNITS))?.[0] ?? "";
}

/** How many characters a person would count. */
export function countCharacters(text: string): number {
  if (!/\P{ASCII}|\r/u.test(text)) return text.length;
  let count = 0;
  for (let at = 0; at < text.length; count++) at += characterAt(text, at).length;
  return count;
}
