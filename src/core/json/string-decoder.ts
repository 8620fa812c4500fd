import { decodeLatin1AsUtf8 } from "../util/bytes";
import { findCut, PieceCache } from "./piece-cache";
import { parseJson } from "./values";

/** The last piece would hold the closing quote, and a failed parse is slow, so the end is left to the caller. */
const TAIL_LENGTH = 2048;

/** Decodes long JSON strings that repeat each other, as an agent's requests do. Only the new part of each is decoded. */
export class SharingStringDecoder {
  private readonly pieces = new PieceCache(findCut, (piece) => {
    const text = parseJson(`"${decodeLatin1AsUtf8(piece)}"`);
    return typeof text === "string" ? text : undefined;
  });

  /**
   * Decodes most of the string whose contents start at `start`. `source` is UTF-8 that was read as Latin-1.
   * `end` is how far it got, which is inside the string and outside any escape.
   */
  decodeStart(source: string, start: number): { texts: string[]; end: number } {
    const texts: string[] = [];
    let end = start;
    this.pieces.begin(source);
    while (source.length - end > TAIL_LENGTH) {
      const piece = this.pieces.read(source, end);
      if (!piece) break;
      texts.push(piece.value);
      end += piece.text.length;
    }
    return { texts, end };
  }
}
