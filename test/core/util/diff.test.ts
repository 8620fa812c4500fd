import fc from "fast-check";
import { expect, it } from "vitest";
import { diffTexts } from "../../../src/core/util/diff";

const side = (changes, other) =>
  changes
    .filter(({ kind }) => kind !== other)
    .map(({ text }) => text)
    .join("");

it("gives both texts back, and never splits a character", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "\n", "😀", "😁", "🜀"), maxLength: 40 });
  fc.assert(
    fc.property(text, text, (before, after) => {
      const changes = diffTexts(before, after);
      expect([side(changes, "added"), side(changes, "removed")]).toEqual([before, after]);
      expect(changes.every((change) => change.text.isWellFormed())).toBe(true);
    }),
  );
});

it("finds one changed character in a million, and skips the rest", () => {
  const filler = "word ".repeat(100_000);
  const changes = diffTexts(`${filler}12:00:01${filler}`, `${filler}12:00:02${filler}`);
  expect(changes.map(({ kind }) => kind).join(" ")).toBe("same skipped same removed added same skipped same");
  expect(changes.slice(3, 5).map(({ text }) => text)).toEqual(["1", "2"]);
});
