import fc from "fast-check";

/** Piece sizes, used in turn by `cut`. */
export const pieceSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 12 });

/** Cuts a string or a buffer into pieces of the given sizes, repeating them to the end. */
export function cut(whole, sizes) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length) {
    pieces.push(whole.slice(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}
