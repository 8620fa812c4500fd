import type { Choice, Output } from "../exchange/model";
import type { TokenLog } from "../exchange/token-log";
import type { DeltaTrack } from "../exchange/track";
import { decodeUtf8 } from "../util/bytes";
import { Column } from "../util/column";
import { memoize } from "../util/memo";
import { type PlacedToken, placedToken } from "./tokens";

/** An event with more tokens than this is aligned once, and not at every step. */
const FEW_TOKENS = 64;
/** A character has at most four bytes, and so at most four tokens. */
const MAX_CHARACTER_TOKENS = 4;

/** Characters of a track, and the tokens that spell them: one, or several that share a character. */
export interface TokenSpan {
  start: number;
  end: number;
  tokens: PlacedToken[];
}

/** The text that an event's tokens spell, cut where both a token and a character end. */
interface Spelling {
  /** For each piece, its first token and where its text starts. One more entry gives the ends. */
  firstTokens: Column;
  starts: Column;
  /** For each track that the event added to, what to add to an offset here to get the track's. */
  shifts: Map<DeltaTrack, number>;
}

/** The tokens of an event, with the earlier ones that began its first character. */
export function tokenRangeAt(log: TokenLog, event: number): [first: number, end: number] {
  const [own, end] = [log.countAt(event - 1), log.countAt(event)];
  let first = own;
  while (own < end && own - first < MAX_CHARACTER_TOKENS - 1 && log.continuesCharacter(first)) first--;
  return [first, end];
}

function spell({ tokenLog, index }: Choice, output: Output, event: number): Spelling {
  const [first, end] = tokenRangeAt(tokenLog, event);
  const bytes = tokenLog.bytesOf(first, end);
  const base = tokenLog.startOf(first);
  const [firstTokens, starts] = [new Column(Uint32Array), new Column(Uint32Array)];
  let [at, offset] = [0, 0];
  for (let token = first; token <= end; token++) {
    for (; at < tokenLog.startOf(token) - base; at++) {
      const byte = bytes[at] as number;
      if ((byte & 0xc0) !== 0x80) offset += byte >= 0xf0 ? 2 : 1;
    }
    if (token > first && token < end && tokenLog.continuesCharacter(token)) continue;
    firstTokens.push(token);
    starts.push(offset);
  }
  // The tokens may also spell markup, which the server's parser took out from between the texts.
  const text = decodeUtf8(bytes);
  const shifts = new Map<DeltaTrack, number>();
  let from = 0;
  for (const { track, delta } of output.deltasAt(event)) {
    if (track.choice !== index || !/^(content|reasoning|refusal|arguments)$/.test(track.channel)) continue;
    const written = track.textOf(delta);
    const found = [text.indexOf(written, from), text.indexOf(written)].find((place) => place >= 0);
    if (found === undefined) continue;
    shifts.set(track, track.startOf(delta) - found);
    from = found + written.length;
  }
  return { firstTokens, starts, shifts };
}

const spellOnce = memoize((_: Choice, output: Output, event: number) => [output, event], spell);

/** How one event's tokens lie on a track's text. */
export class TokenAlignment {
  private constructor(
    private readonly choice: Choice,
    private readonly spelling: Spelling,
    private readonly shift: number,
  ) {}

  /** Undefined unless the tokens spell the event's delta, as no boundary is ever guessed. */
  static of(choice: Choice, output: Output, track: DeltaTrack, event: number): TokenAlignment | undefined {
    const count = choice.tokenLog.countAt(event) - choice.tokenLog.countAt(event - 1);
    const spelling = count === 0 ? undefined : (count > FEW_TOKENS ? spellOnce : spell)(choice, output, event);
    const shift = spelling?.shifts.get(track);
    return spelling && shift !== undefined ? new TokenAlignment(choice, spelling, shift) : undefined;
  }

  /** Where a token starts in the track, if it is one of this event's. It may lie outside the delta. */
  offsetOf(token: number): number | undefined {
    const { firstTokens, starts } = this.spelling;
    const piece = firstTokens.countUpTo(token) - 1;
    return piece >= 0 && piece < firstTokens.length - 1 ? starts.get(piece) + this.shift : undefined;
  }

  /** The spans that cover a part of the delta, cut to it. */
  spansIn(start: number, end: number): TokenSpan[] {
    const { firstTokens, starts } = this.spelling;
    const spans: TokenSpan[] = [];
    for (let piece = starts.countUpTo(start - this.shift) - 1; piece < starts.length - 1; piece++) {
      const [from, to] = [
        Math.max(start, starts.get(piece) + this.shift),
        Math.min(end, starts.get(piece + 1) + this.shift),
      ];
      if (from >= end) break;
      const first = firstTokens.get(piece);
      const tokens = Array.from({ length: firstTokens.get(piece + 1) - first }, (_, at) =>
        placedToken(this.choice, first + at),
      );
      if (to > from) spans.push({ start: from, end: to, tokens });
    }
    return spans;
  }
}
